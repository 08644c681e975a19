"""The learners: one file for each rule, listed in `registry`."""
