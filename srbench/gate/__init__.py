"""The CI gate, which decides whether a new run is worse than a baseline."""
