"""The kinds of question: one file for each, listed in `registry`."""
