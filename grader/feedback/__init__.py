"""From a failure to words: the diagnosis, and the input that reproduces it."""
