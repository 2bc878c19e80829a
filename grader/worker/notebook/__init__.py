"""Runs as little of a notebook as the names that are read from it allow. See docs/notebooks.md."""
