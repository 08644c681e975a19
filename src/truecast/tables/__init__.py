"""From the files that users have to a clean record of events.

Each step hands on to the next: `sources` opens a table of text, `loading` keeps the wanted rows,
`layout` finds each column's role, `events` and `forecasts` read those columns with the help of
`cells`, `times` and `names`, and `reading` makes the `Record`.
"""
