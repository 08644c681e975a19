"""From the files that users have to a clean record of events, and back to files."""
