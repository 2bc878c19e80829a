"""grader kit: the folder that students work in."""
