"""A sheet's cells as its user sees them.

Calamine reads every format, but gives an error cell as a blank and 70% as 0.7, and reserves memory
for the whole rectangle out to a stray space. A file for each format makes up for that.
"""
