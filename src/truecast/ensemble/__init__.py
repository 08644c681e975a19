"""`Ensemble`: the engine, in memory, for a program to drive by names."""
