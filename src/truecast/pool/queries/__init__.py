"""What can be asked of a pool. None of it changes anything."""
