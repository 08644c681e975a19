"""A forecast hub in the hubverse's layout, read as one table with a row for each report."""
