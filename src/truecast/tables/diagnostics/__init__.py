"""What to say when a table cannot be read, or may have been misread."""
