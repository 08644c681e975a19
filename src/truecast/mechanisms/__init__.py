"""The rules on a real calendar, with no clock, file or randomness of their own.

A mechanism decides an event's terms, and `Credit` applies them. Both see losses, never reports.
Forecasters are numbered in the order they joined. Arrays are [forecaster, replicate], and a
*position* counts only among those present for an event.
"""
