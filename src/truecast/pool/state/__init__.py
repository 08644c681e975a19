"""What the log amounts to, in memory."""
