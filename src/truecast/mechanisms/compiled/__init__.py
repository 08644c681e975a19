"""A long backtest's replay, as compiled loops over flat arrays, with replicates in lanes.

Each strategy here is the *twin* of one in `mechanisms`, which remains the definition: short
backtests, audits and live pools run that one, and the tests hold each twin to it, draw for draw.
"""
