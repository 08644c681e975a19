"""The error that users see."""


class InputError(ValueError):
    """The caller's input cannot be used. The message says why, and how to put it right."""
