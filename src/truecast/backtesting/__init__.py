"""Backtests and forecasts. `replay` plays a record, `analysis` judges that, and `views` show it."""
