"""One module for each thing that an instructor does."""
