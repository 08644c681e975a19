"""What every rule is built from: formulas, vector lanes, random streams and compiled drivers."""
