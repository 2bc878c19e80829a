"""grader bundle: the zip that Gradescope builds its image from."""
