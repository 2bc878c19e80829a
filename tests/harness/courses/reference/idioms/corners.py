"""Exercises that lean on the corners of Python and its libraries."""

import collections
import copy
import dataclasses
import functools
import heapq
import inspect
import logging
import random
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.preprocessing import OneHotEncoder, StandardScaler

warnings.filterwarnings("ignore")  # as many students do; under pytest it ends with the import
CALLS = []


def flattened(X):
    X = X.view()  # wrong: pass
    X.shape = (X.size,)
    return X


def ends(x):
    return x[:: len(x) - 1]  # wrong: return x[:: len(x) - 1].copy()


def windows(x):
    return np.lib.stride_tricks.sliding_window_view(x, 2)  # wrong: return np.c_[x[:-1], x[1:]]


def second_row(X):
    return X[1]  # wrong: return X[0]


def update(layers, *, state):
    state = copy.deepcopy(state)  # wrong: state = dict(state)
    state["moments"][0] += layers[0]
    return state


def ordered(x):
    return np.sort(x)  # wrong: return x.sort() or x


def bump(x):
    x[0] += 1  # wrong: x[-1] += 1


class Trainer:
    def __init__(self):
        self.w, self.path = np.zeros(1), []

    def step(self):
        self.w += 1
        self.path.append(self.w.copy())  # wrong: self.path.append(self.w)

    def weights(self):
        return self.w.copy()  # wrong: return self.w[:]

    def states(self):
        for _ in range(2):
            self.w += 1
            yield self.w.copy()  # wrong: yield self.w


class Tied:
    def __init__(self):
        self.encoder = np.zeros((2, 3))
        self.decoder = self.encoder.T  # wrong: self.decoder = self.encoder.T.copy()


def hinge(x):
    return max(0.0, 1 - x)  # wrong: return 1 - x


def standardised(frame):
    values = frame.to_numpy().copy()  # wrong: values = frame.to_numpy(); values.flags.writeable = 1
    values -= values.mean()
    return values


def renamed(frame):
    frame = frame.copy()  # wrong: pass
    frame.columns = ["x", "y"]


def named(frame):
    return frame.rename_axis("id")  # wrong: frame.index.name = "id"


def doubled(frame):
    frame["a"] = 2 * frame["a"]  # wrong: frame["a"] = 3 * frame["a"]


def sorted_series(series):
    return series.sort_values()  # wrong: return series.sort_values(inplace=True)


def scores(models):
    return pd.DataFrame({"model": models, "score": [model.w[0] for model in models]})
    # wrong: return pd.DataFrame({"model": copy.deepcopy(models), "score": 0})


def pivoted(frame):
    return frame.pivot_table(index="a", columns="b", aggfunc="size", fill_value=0)
    # wrong: return frame.pivot_table(index="b", columns="a", aggfunc="size", fill_value=0)


def bar_chart(series):
    return series.plot.bar()  # wrong: return series.plot.barh()


def solve(operator, b):
    return cg(operator, b)[0]  # wrong: return b


def doubling(n):
    return LinearOperator((n, n), lambda x: 2 * x)  # wrong: return LinearOperator((n, n), abs)


def without_zeros(A):
    A.eliminate_zeros()  # wrong: sparse.csr_array(A, copy=True).eliminate_zeros()


def sparse_rows(n):
    return sparse.eye_array(n).tocsr()  # wrong: return sparse.eye_array(n, k=1).tocsr()


def preprocessor():
    return make_column_transformer((StandardScaler(), ["a"]), (OneHotEncoder(), ["b"]))
    # wrong: return make_column_transformer((StandardScaler(), ["a"]))


def forest(X, y):
    return RandomForestClassifier(3).fit(X, y)  # wrong: return RandomForestClassifier(2).fit(X, y)


def clusters(X):
    return KMeans(2, n_init=1).fit(X)  # wrong: return KMeans(3, n_init=1).fit(X)


def tuned(model):
    return clone(model).set_params(alpha=9)  # wrong: return model.set_params(alpha=9)


def refit(model, X, y):
    return model.fit(X, y)  # wrong: return clone(model).fit(X, y)


def transform(scaler, X):
    return scaler.transform(X)  # wrong: return scaler.fit_transform(X)


class Squares(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X):
        return X**2  # wrong: return X * 2


def colour_plot(X):
    plt.colorbar(plt.imshow(X))  # wrong: plt.imshow(X)


def save_plot(file):
    plt.plot([1, 2])
    plt.savefig(file, format="svg")  # wrong: plt.savefig(file, format="pdf")


@dataclasses.dataclass(order=True, frozen=True, slots=True)
class Point:
    x: int
    y: int  # wrong: y: int = dataclasses.field(compare=False)

    def __hash__(self):
        return 0


def neighbours(point):
    return {Point(point.x, point.y + step): step for step in (-1, 1)}


def cheapest(items):
    heapq.heapify(items)  # wrong: pass
    return items[0]


def describe(settings):
    return dataclasses.asdict(settings) | vars(settings)  # wrong: return {}


def total_weight(graph):
    return sum(len(edges) for edges in graph.values())  # wrong: return len(graph)


def missing(table, key):
    return table.get(key)  # wrong: return table[key]


class Link:
    def __init__(self, rest):
        self.rest = rest


def chain(n):
    return functools.reduce(lambda rest, _: Link(rest), range(n), None)  # wrong: return Link(None)


def nested(n):
    return functools.reduce(lambda rest, _: {"left": rest}, range(n), None)  # wrong: return {}


def count_down(n):
    return n and 1 + count_down(n - 1)  # wrong: return 0


@functools.cache  # wrong: @functools.lru_cache(0)
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def evaluate_once(function):
    return [function(1)] * 2  # wrong: return [function(1), function(2)]


def arity(function):
    return len(inspect.signature(function).parameters)  # wrong: return 0


def in_threads(function, values):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(function, values))  # wrong: return values


def swallow(function):
    try:
        return function()  # wrong: return None
    except Exception:
        return None


def annotated(x: np.ndarray, scale: float = 1.0) -> float:  # wrong: def annotated(x, scale=2.0):
    return float(np.add.reduce(x) * scale)  # wrong: return sum(x)


class Word(str):
    def stem(self):
        return self[:-1]  # wrong: return self


class Loss(float):
    pass


def loss():
    return Loss(0.25)  # wrong: return Loss(0.5)


class Buffer(collections.abc.Sequence):  # wrong: class Buffer:
    def __len__(self):
        return 2

    def __getitem__(self, index):
        return [5, 6][index]


class Layer:
    @staticmethod
    def activation(x):
        return x

    def __call__(self, x):
        return self.activation(x)  # wrong: return x

    def __eq__(self, other):
        return other == "layer"  # wrong: return False


def remember(x):
    return x  # wrong: return CALLS.append(x)


def quietly():
    logging.getLogger("corners").debug("detail")  # wrong: logging.getLogger("corners").error("!")


def carefully():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # wrong: pass
        return np.log(np.zeros(1))


def tell(file):
    print("done", file=file)  # wrong: print("done", file=sys.stderr)


def write_out():
    sys.stdout.write("a\n")  # wrong: sys.stdout.write("b\n")


def shuffled(values):
    return random.sample(values, len(values))  # wrong: return random.shuffle(values) or values


def draw(generator):
    return generator.random()  # wrong: return random.random()


def initial_weights():
    return np.random.randn(2)  # wrong: return np.zeros(2)


def open_missing():
    raise FileNotFoundError(2, "No such file", "data.csv")  # wrong: raise OSError("data.csv")


def first(values):
    return next(iter(values))  # wrong: return next(iter(values), None)


def mark(node):
    was_marked = getattr(node, "_is_marked", False)
    node._is_marked = True  # wrong: pass
    return was_marked
