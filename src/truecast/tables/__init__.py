"""From the files that users have to a clean record of events. `read` has the order of the steps."""
