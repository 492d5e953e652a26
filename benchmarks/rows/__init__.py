"""One module for each row. Its `measure()` yields tables."""
