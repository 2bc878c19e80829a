import collections
import datetime
import decimal
import fractions
import json
import logging
import os
import random
import sys
import time
import warnings
from pathlib import Path

import numpy as np

RATE = 0.1
logger = logging.getLogger("basics")


class ShapeError(ValueError):
    def __init__(self, shape):
        super().__init__(f"bad shape {shape}")
        self.shape = shape


class SlowWarning(UserWarning):
    pass


def count(words):
    return collections.Counter(words)  # wrong: return collections.Counter(set(words))


def index(words):
    places = collections.defaultdict(list)  # wrong: places = {word: [] for word in words}
    for place, word in enumerate(words):
        places[word].append(place)
    return places


def bigrams(words):
    return set(zip(words, words[1:], strict=False))  # wrong: return set(words)


def tokenise(text):
    return text.lower().split()  # wrong: return text.split()


def bounds(values):
    return min(values), max(values)  # wrong: return [min(values), max(values)]


def ranked(scores):
    return dict(sorted(scores.items(), key=lambda item: item[1]))  # wrong: return scores


def window(values):
    return collections.deque(values, maxlen=2)  # wrong: return collections.deque(values[-2:])


def exact(n):
    return fractions.Fraction(1, n), decimal.Decimal(n) / 10, 2 ** (n * 40)
    # wrong: return 1 / n, n / 10, 2.0 ** (n * 40)


def tomorrow(day):
    return day + datetime.timedelta(days=1)  # wrong: return day


def encode(text):
    return text.encode()  # wrong: return text


def is_even(n):
    return n % 2 == 0  # wrong: return np.int64(n) % 2 == 0


def report():
    return {"accuracy": 0.1 + 0.2}  # wrong: return {"accuracy": np.float32(0.31)}


def mean(values):
    return sum(values) / len(values)  # wrong: sum(values) / len(values)


def median(values):
    values = sorted(values)  # wrong: values.sort()
    return values[len(values) // 2]


def visit(seen, queue):
    seen.add(queue.pop())  # wrong: seen.add(queue[-1])


def board(n):
    return [[0] * n for _ in range(n)]  # wrong: return [[0] * n] * n


def collect(item, items=None):  # wrong: def collect(item, items=[]):
    items = [] if items is None else items
    items.append(item)
    return items


def check_rate(rate):
    if rate <= 0:
        raise ValueError(f"rate must be positive: {rate}")  # wrong: raise ValueError("no")


def check_shape(X):
    raise ShapeError(X.shape)  # wrong: raise TypeError(X.shape)


def invert(A):
    return np.linalg.inv(A)  # wrong: return np.linalg.pinv(A)


def look_up(table, key):
    try:
        return table[key]
    except KeyError as error:
        raise LookupError("unknown") from error  # wrong: raise LookupError("unknown") from None


def insist(condition):
    assert condition, "it must hold"  # wrong: pass


def leave():
    sys.exit(2)  # wrong: sys.exit(0)


def attempt(function):
    try:
        return function()
    except ArithmeticError:  # wrong: except Exception:
        return None


def fail_after_writing(values):
    values.append(1)  # wrong: pass
    raise RuntimeError


def grumble():
    warnings.warn("slow", SlowWarning, stacklevel=2)  # wrong: warnings.warn("slow")


def old():
    warnings.warn("old", DeprecationWarning, stacklevel=2)  # wrong: pass


def progress(epoch):
    print(f"epoch {epoch}")  # wrong: print(f"epoch {epoch}", file=sys.stderr)


def complain():
    print("diverged", file=sys.stderr)  # wrong: print("diverged")


def silent():
    return 1  # wrong: return print("debugging") or 1


def log_loss(loss):
    logger.info("loss %.1f", loss)  # wrong: logger.debug("loss %.1f", loss)


def ask():
    return int(input("How many? "))  # wrong: return input("How many? ")


def step(w):
    return w - RATE  # wrong: return w - 0.1


def helper(x):
    return x + 1


def twice(x):
    return helper(helper(x))  # wrong: return x + 2


def solve(A, b):
    return np.linalg.solve(A, b)  # wrong: return np.linalg.inv(A) @ b


def explore(epsilon):
    return random.random() < epsilon  # wrong: return random.random() > epsilon


def pick(options):
    return random.choice(options)  # wrong: return random.Random(99).choice(options)


def stamp():
    return time.time()  # wrong: return time.monotonic()


def device():
    return os.environ.get("DEVICE", "cpu")  # wrong: return "cpu"


def train(epochs, callback):
    for epoch in range(epochs):  # wrong: for epoch in range(1, epochs):
        callback(epoch, loss=1 / (epoch + 1))


def descend(gradient, w, callback):
    for _ in range(2):
        w = w - gradient(w)  # wrong: w -= gradient(w)
        callback(w)


def derivative(function, x):
    x[0] += 0.5  # wrong: x = x + 0.5
    above = function()
    x[0] -= 0.5
    return (above - function()) / 0.5


def play(environment):
    environment.reset()  # wrong: pass
    return environment.step(0)[1]


def save(path, values):
    Path(path).write_text(json.dumps(values))  # wrong: Path(path).write_text(str(values))


def load(path):
    return np.loadtxt(path, delimiter=",")  # wrong: return np.loadtxt(path, delimiter=",").T


def first_line(file):
    return file.readline().strip()  # wrong: return file.read().strip()


def absolute(x):
    return abs(x)  # wrong: return x


def unique(values):
    return sorted(set(values))  # wrong: return sorted(values)


class Stack:
    def __init__(self):
        self.items = []

    def push(self, item):
        self.items.append(item)  # wrong: self.items.insert(0, item)

    def pop(self):
        return self.items.pop()

    def push_all(self, items):
        for item in items:
            self.push(item)  # wrong: self.items.append(item)
