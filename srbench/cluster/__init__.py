"""Spreads a run over several devices or machines with Dask."""
