"""Carries out a run: loads the methods, takes each image through them, and makes the rows."""
