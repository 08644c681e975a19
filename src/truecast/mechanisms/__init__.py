"""The rules on a real calendar, as a pure state machine: no clock, file or randomness of its own.

Forecasters are numbered in the order they joined. Arrays are [forecaster, replicate].
"""
