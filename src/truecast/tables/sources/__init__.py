"""From files, folders, archives and frames to one `Table` of text.

`finding` lists the files, `limits` refuses too much before any is parsed, `opening` gives each to
the reader of its format, and `joining` puts their rows together.
"""
