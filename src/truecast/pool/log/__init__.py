"""The log's entries, and the formats in which they are written.

The rest of the package sees only the types in `entries`. A released format's file never changes.
"""
