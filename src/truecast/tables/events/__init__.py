"""What a table says of each event: its question, outcome and times."""
