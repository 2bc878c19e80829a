"""This is a course folder. The tests beside it grade it, so pytest must not collect it."""

collect_ignore = ["cheat", "reference", "tests"]
