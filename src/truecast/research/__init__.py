"""Tools for studying rules: audits, experiments and the lower bound."""
