"""The trainer behind `srbench train`, which serves every supervised method."""
