"""What everything uses: errors, array types, checks and plain text. It touches no file."""

__version__ = "0.9.0"
