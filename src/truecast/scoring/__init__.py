"""How forecasters did against each other, how sure that is, and what it pays."""
