"""The stored format of a run. Nothing here imports torch."""
