"""The paper's Ω(T^(2/3)) lower bound for WSU-UX, made executable. docs/lower-bound.md explains it.

The paper's arms 1 and 2 are experts 0 and 1 here.
"""
