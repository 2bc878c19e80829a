import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin, clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import Bunch
from sklearn.utils.validation import check_is_fitted


class Centroids(ClassifierMixin, BaseEstimator):
    def __init__(self, shrink=0.0):
        self.shrink = shrink

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.centres_ = np.array([X[y == label].mean(axis=0) for label in self.classes_])
        self.centres_ *= 1 - self.shrink
        return self

    def predict(self, X):
        distances = np.linalg.norm(X[:, None] - self.centres_, axis=2)
        return self.classes_[distances.argmin(axis=1)]
        # wrong: return self.classes_[distances.argmax(axis=1)]


class Mean(RegressorMixin, BaseEstimator):
    def __init__(self, offset=0.0):
        self.offset = offset  # wrong: self.offset = offset + 1

    def fit(self, X, y):
        self.mean_ = y.mean()
        return self  # wrong: return None

    def predict(self, X):
        check_is_fitted(self)  # wrong: pass
        return np.full(len(X), self.mean_ + self.offset)


class Centre(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.mean_ = X.mean(axis=0)  # wrong: self.mean_ = 0
        return self

    def transform(self, X):
        return X - self.mean_


class Halves:
    def get_n_splits(self, X=None, y=None, groups=None):
        return 2

    def split(self, X, y=None, groups=None):
        first, second = np.array_split(np.arange(len(X)), 2)
        yield first, second
        yield second, first  # wrong: pass


def train(X, y):
    return Ridge(alpha=2.0).fit(X, y)  # wrong: return Ridge(alpha=1.0).fit(X, y)


def classifier():
    return LogisticRegression(C=0.5)  # wrong: return Ridge()


def fitted_tree(X, y):
    return DecisionTreeClassifier().fit(X, y)  # wrong: return DecisionTreeClassifier()


def pipeline():
    steps = StandardScaler(), MinMaxScaler()
    return make_pipeline(steps[0], Ridge())  # wrong: return make_pipeline(steps[1], Ridge())


def fit_given(model, X, y):
    model.fit(X, y)  # wrong: clone(model).fit(X, y)


def fit_copy(model, X, y):
    return clone(model).fit(X, y)  # wrong: return model.fit(X, y)


def evaluate(model, X, y):
    return cross_val_score(model, X, y, cv=3)  # wrong: return cross_val_score(model, X, y, cv=2)


def search(model, X, y):
    return GridSearchCV(model, {"alpha": [0.1, 1e4]}, cv=2).fit(X, y)
    # wrong: return GridSearchCV(model, {"alpha": [1e4]}, cv=2).fit(X, y)


def scaled(model):
    return make_pipeline(StandardScaler(), model)  # wrong: return make_pipeline(model)


def holdout(model, X, y):
    model.fit(X[:16], y[:16])  # wrong: model.fit(X, y)
    return model.predict(X[16:])


def bag(make_model, X, y, n):
    return [make_model().fit(X, y) for _ in range(n)]  # wrong: return [make_model().fit(X, y)] * n


def fold_sizes(splitter, X):
    return [len(test) for _, test in splitter.split(X)]
    # wrong: return [len(test) for test, _ in splitter.split(X)]


def gaussian(X, Z):
    distances = ((X[:, None] - Z) ** 2).sum(axis=2)
    return np.exp(-0.5 * distances)  # wrong: return np.exp(-distances)


def error_rate(y, predicted):
    return np.mean(y != predicted)  # wrong: return np.mean(y == predicted)


def manhattan(a, b):
    return np.abs(a - b).sum()  # wrong: return np.abs(a - b).max()


def vectorise(texts):
    vectoriser = CountVectorizer()  # wrong: vectoriser = CountVectorizer(binary=True)
    return vectoriser.fit_transform(texts), vectoriser


def dataset():
    return Bunch(data=np.ones((2, 3)))  # wrong: return Bunch(data=np.ones((3, 2)))


def hasty(X, y):
    LogisticRegression(max_iter=1).fit(X, y)  # wrong: LogisticRegression().fit(X, y)
