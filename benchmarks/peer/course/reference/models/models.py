"""Homework that is done with pandas and scikit-learn."""

import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def clean(table):
    return pd.get_dummies(table.dropna(), dtype=float)


def make_model(alpha):
    return make_pipeline(StandardScaler(), Ridge(alpha))


def best_alpha(X, y, alphas):
    return max(alphas, key=lambda alpha: cross_val_score(make_model(alpha), X, y, cv=3).mean())
