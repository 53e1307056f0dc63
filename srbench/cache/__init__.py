"""Keeps finished work: the store on disk, and keys that cover all that can change a result."""
