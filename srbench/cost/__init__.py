"""What a network costs to run: time, memory, parameters and multiply-accumulates."""
