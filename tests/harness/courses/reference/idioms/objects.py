import abc
import contextlib
import dataclasses
import enum
import functools
import math
from typing import NamedTuple

import numpy as np


@dataclasses.dataclass
class Node:
    value: int
    left: "Node | None" = None
    right: "Node | None" = None


def grow(values):
    if not values:
        return None
    middle = len(values) // 2  # wrong: middle = 0
    return Node(values[middle], grow(values[:middle]), grow(values[middle + 1 :]))


def depth(node):
    if node is None:
        return 0
    return 1 + max(depth(node.left), depth(node.right))  # wrong: return 1 + depth(node.left)


def prune(node):
    node.left = node.right = None  # wrong: node.left = None


class Branch:
    def __init__(self, parent=None):
        self.parent = parent
        self.children = {}

    def add(self, name):
        self.children[name] = Branch(self)  # wrong: self.children[name] = Branch()
        return self.children[name]


class Dense:
    def __init__(self):
        self.W = np.arange(6.0).reshape(3, 2)
        self.params = {"b": np.zeros(2)}
        self.grads = {}

    def forward(self, X):
        self.cache = X
        return X @ self.W + self.params["b"]

    def backward(self, upstream):
        self.grads["W"] = self.cache.T @ upstream  # wrong: self.grads["W"] = 0 * self.W
        self.grads["b"] = upstream.sum(axis=0)  # wrong: self.grads["b"] = upstream.mean(axis=0)

    def step(self):
        self.W -= 1  # wrong: self.W = self.W - 1

    def row(self, i):
        return self.W[i]  # wrong: return self.W[i].copy()


def relu_forward(x):
    return np.maximum(x, 0), {"x": x}


def relu_backward(upstream, cache):
    return upstream * (cache["x"] > 0)  # wrong: return upstream


class Optimiser:
    def __init__(self, parameters):
        self.parameters = parameters  # wrong: self.parameters = [p.copy() for p in parameters]

    def step(self):
        for parameter in self.parameters:
            parameter *= 0.5


class Memory:
    def fit(self, X):
        self.X = X.copy()  # wrong: self.X = X

    def total(self):
        return self.X.sum()


class Log:
    def __init__(self):
        self.history = []

    def record(self, loss):
        self.history.append(loss)  # wrong: self.history = [loss]

    def best(self):
        return min(self.history)  # wrong: return max(self.history)


class Counter:
    made = 0

    def __init__(self):
        Counter.made += 1  # wrong: self.made += 1


@dataclasses.dataclass(frozen=True)  # wrong: @dataclasses.dataclass
class Settings:
    rate: float = 0.1  # wrong: rate: float = 0.2
    layers: tuple = (4, 2)


class Split(NamedTuple):
    feature: int
    threshold: float


def best_split():
    return Split(1, 0.5)  # wrong: return Split(0, 0.5)


def threshold_of(split):
    return split.threshold  # wrong: return split.feature


class Action(enum.Enum):
    LEFT = 0
    RIGHT = 1  # wrong: RIGHT = 2


class Label(enum.IntEnum):
    HAM = 0
    SPAM = 1  # wrong: SPAM = 2


def policy(position):
    return Action.RIGHT if position < 0 else Action.LEFT  # wrong: return Action.LEFT


def name_of(member):
    return member.name  # wrong: return member.value


def minibatches(X, size):
    for start in range(0, len(X), size):  # wrong: for start in range(0, len(X) - size, size):
        yield X[start : start + size]


def rates():
    rate = 1.0
    while True:
        yield rate
        rate /= 2  # wrong: rate /= 3


def running_mean():
    total = count = 0
    while True:
        total += yield total / max(count, 1)
        count += 1  # wrong: count = 1


def first_above(stream, limit):
    return next(x for x in stream if x > limit)  # wrong: return min(set(stream) - {0, 1, 2})


class Mode:
    training = True

    def __enter__(self):
        self.training = False
        return self

    def __exit__(self, kind, error, traceback):
        self.training = True  # wrong: self.training = kind is None


@contextlib.contextmanager
def ignoring(kind):
    with contextlib.suppress(kind):  # wrong: with contextlib.suppress():
        yield


def inside(manager):
    with manager as value:  # wrong: for value in [manager]:
        return value


@functools.total_ordering
class Value:
    def __init__(self, data):
        self.data = data

    def __add__(self, other):
        return Value(self.data + getattr(other, "data", other))

    def __radd__(self, other):
        return self + other  # wrong: return self

    def __mul__(self, other):
        return Value(self.data * other.data)  # wrong: return Value(self.data + other.data)

    def __neg__(self):
        return Value(-self.data)  # wrong: return self

    def __float__(self):
        return float(self.data)  # wrong: return 0.0

    def __eq__(self, other):
        return self.data == other.data  # wrong: return self is other

    def __lt__(self, other):
        return self.data < other.data  # wrong: return self.data > other.data

    def __hash__(self):
        return hash(self.data)

    def __repr__(self):
        return f"Value({self.data})"  # wrong: return "Value"


class Dataset:
    def __init__(self, rows):
        self.rows = list(rows)

    def __len__(self):
        return len(self.rows)  # wrong: return len(self.rows) + 1

    def __getitem__(self, index):
        return self.rows[index]

    def __setitem__(self, index, row):
        self.rows[index] = row  # wrong: pass

    def __contains__(self, row):
        return row in self.rows  # wrong: return True


class Grid:
    def __array__(self, dtype=None, copy=None):
        return np.eye(2)  # wrong: return np.ones((2, 2))


class Vocabulary(dict):
    def __missing__(self, word):
        return 0  # wrong: return 1


class Model(abc.ABC):
    def __init__(self, scale=1):
        self.scale = scale

    @abc.abstractmethod  # wrong: @functools.cache
    def predict(self, x): ...

    def error(self, x, y):
        return abs(self.scale * self.predict(x) - y)  # wrong: return 0


class Line(Model):  # wrong: class Line:
    def predict(self, x):
        return x


class Circle:
    def __init__(self, radius):
        self._radius = radius

    @property
    def radius(self):
        return self._radius

    @radius.setter
    def radius(self, radius):
        if radius < 0:  # wrong: if False:
            raise ValueError("negative")
        self._radius = radius

    @classmethod
    def unit(cls):
        return cls(1)  # wrong: return cls(2)

    def _area(self):
        return math.pi * self._radius**2  # wrong: return math.pi * self._radius


class Tally:
    def __init__(self):
        self.counts = [0]  # wrong: self.counts = [1]

    def add(self):
        self.counts[0] += 1


def knn(X, y, k=3, *, metric="euclidean"):  # wrong: def knn(X, y, k=5, *, metric="euclidean"):
    """Classify by the nearest rows."""  # wrong: pass


def vectorised(x):
    return x * 2  # wrong: return np.array([value * 2 for value in x])


def multiplier(factor):
    return lambda x: factor * x  # wrong: return lambda x: factor + x


def counted(function):
    @functools.wraps(function)  # wrong: @functools.wraps(len)
    def wrapper(*arguments):
        wrapper.calls += 1
        return function(*arguments)

    wrapper.calls = 0
    return wrapper
