"""What to say of a table that could be read, but perhaps not as its owner meant."""
