"""A programme over HTTP: a JSON API, and a page for forecasters. It needs the `serve` extra."""
