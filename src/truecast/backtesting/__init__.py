"""Plays the mechanisms over a record of past forecasts, and says what that shows."""
