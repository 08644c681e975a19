"""Reads the columns into arrays: times, ids, kinds and the cells of forecasts."""
