"""A live pool. docs/programmes.md describes its log.

`decisions` says what an action adds to the log, `state` replays the log, and `store` keeps the two
in step with the `database`. `commands` and `queries` are what Python, the command line and the web
all call. `verification` decides every entry again, from the public log alone.
"""
