"""The slopekit command."""
