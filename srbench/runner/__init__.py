"""Plans a run, executes it and measures speed."""
