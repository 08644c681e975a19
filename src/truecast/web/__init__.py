"""A pool over HTTP: a JSON API, and the site for people. It needs the `serve` extra.

`api` imports `auth`, `pages` imports both, and the files here put the three together.
"""
