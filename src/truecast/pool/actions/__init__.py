"""What changes a pool. Python, the command line and the web all call these."""
