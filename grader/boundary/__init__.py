"""Lets two processes use each other's values and objects as if they were one. No code crosses."""
