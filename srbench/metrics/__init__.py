"""Protocols, and the metrics computed under them."""
