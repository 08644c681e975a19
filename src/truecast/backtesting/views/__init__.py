"""A backtest as tables, charts, files and a page."""
