"""The pool's file: its transactions, secrets, snapshots and backups."""
