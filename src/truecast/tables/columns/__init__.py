"""A table's shape, and the role of each column."""
