"""A course: its settings, data and exercises, and the answer key that follows from them."""
