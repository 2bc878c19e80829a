"""grader new: the start of an assignment."""
