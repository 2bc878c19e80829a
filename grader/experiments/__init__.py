"""Draws a report's figures and tables from a submission's code. docs/coursework.md is the guide."""
