"""What every plot and page shares: style, escaping and the page frame."""
