"""The built-in metrics, and the protocols that say which part of an image they score."""
