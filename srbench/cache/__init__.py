"""The cache of finished work: the store on disk, and the hashes of code and weights that go into its keys."""
