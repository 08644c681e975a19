"""Enters a table in a pool, all or nothing. It needs pandas, so it is imported only when used."""
