"""A small neural-network library."""
