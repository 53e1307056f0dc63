"""The one trainer behind `srbench train`."""
