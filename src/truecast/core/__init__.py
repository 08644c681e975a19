"""What everything uses: errors, array types, checks and plain text. It touches no file."""
