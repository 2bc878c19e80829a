"""Runs the checks under pytest, and gives each a verdict."""
