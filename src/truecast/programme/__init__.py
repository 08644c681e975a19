"""A live pool. docs/programmes.md describes the log.

`rules` decides what an action adds to the log, `state` replays the log, and `ledger` stores it.
`verification` decides every entry again, from the public log alone.
"""
