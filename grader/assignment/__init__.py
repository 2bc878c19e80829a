"""Assignments: where their folders are, and what assignment.toml says."""
