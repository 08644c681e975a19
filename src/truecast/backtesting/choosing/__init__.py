"""`truecast choose`: which few forecasters are best together, judged with no look-ahead."""
