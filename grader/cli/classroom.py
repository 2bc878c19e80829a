"""grader class"""
