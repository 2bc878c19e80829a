"""Known mistakes, as wrong formulas. Only their outputs reach the students' kit."""

from grader.checks import mistake


@mistake("standardise", "variance", "You divide by the variance, not the standard deviation.")
def divided_by_variance(X):
    return (X - X.mean(axis=0)) / X.var(axis=0)
