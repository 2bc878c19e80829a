"""Measures how strong and how fair a suite is."""
