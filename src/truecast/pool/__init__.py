"""A live pool: the engine, and a log of all that it was told. docs/programmes.md describes the log.

`decisions` says what an action adds to the `log`, `state` replays the log, and `storage` keeps the
two in step. `actions` and `queries` are what Python, the command line and the web all call.
`verification` decides every entry again, from the public log alone.
"""
