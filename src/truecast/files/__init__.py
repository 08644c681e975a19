"""Writing files safely, and opening SQLite the same way on every system."""
