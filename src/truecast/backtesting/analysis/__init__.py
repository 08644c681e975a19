"""What the replays show: scores against baselines, the advice, and who is best."""
