"""What a table says of each event: its question, its outcome and when it locked."""
