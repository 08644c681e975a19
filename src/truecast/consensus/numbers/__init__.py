"""The consensus of quantiles and single numbers."""
