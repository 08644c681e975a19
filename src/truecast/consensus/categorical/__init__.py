"""The family of consensus for questions with a fixed list of outcomes."""
