"""The likeliest options for a table that was refused. They are suggested, and never applied."""
