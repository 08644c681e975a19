"""Simulations and sweeps as researchers call them, with their tables and plots."""
