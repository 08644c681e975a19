"""The search for a profitable lie, from a learner's name to a result."""
