"""From cells to whole reports, which of those count, and the `Record` that they make."""
