"""Plays each rule through a record, and keeps what it forecast, lost and bought."""
