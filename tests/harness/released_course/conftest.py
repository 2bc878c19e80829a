"""This course is written as version 0.1's manual says. Its checks are data: never change them."""

collect_ignore = ["tests"]
