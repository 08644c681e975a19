"""An event's life, from its opening to its outcome, and the record of past events."""
