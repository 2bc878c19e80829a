"""Runs one check on its inputs, in each form that it accepts."""
