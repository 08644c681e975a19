"""The JSON API, with the queues and the error statuses that the pages use too."""
