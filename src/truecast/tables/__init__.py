"""From the files that users have to a clean record of events.

Each step hands on to the next: `sources` opens a table of text, `cells` and `times` say what a
text means, `layout` finds each column's role, `events` and `forecasts` read those columns, and
`reading` makes the `Record`.
"""
