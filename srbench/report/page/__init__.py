"""The HTML page that `srbench report` writes."""
