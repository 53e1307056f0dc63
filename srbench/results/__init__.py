"""The stored format of a run, and how several runs are merged. Nothing here imports torch."""
