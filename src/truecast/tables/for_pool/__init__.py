"""Reads a table for a live pool, whose own names, questions and deadlines come first.

A backtest keeps only what it scores. An import keeps void and unresolved events too, and times.
"""
