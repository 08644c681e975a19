"""From files, folders, archives and frames to the wanted rows of a `Table` of text."""
