"""One module for each script. Its `main` takes the arguments and returns the exit code."""
