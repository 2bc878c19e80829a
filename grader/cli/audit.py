"""grader audit"""
