"""Who said what, and which of it counts."""
