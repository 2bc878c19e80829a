"""grader experiments"""
