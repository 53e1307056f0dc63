"""The public functions, one to a file. `srbench` exports each of them under its own name."""
