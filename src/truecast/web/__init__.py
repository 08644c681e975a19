"""A programme over HTTP: a JSON API, and the site for people. It needs the `serve` extra."""
