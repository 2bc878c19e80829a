import random
import time

import numpy as np

from nodes import Node

LIMIT = 3


class Tree:
    def __init__(self, values=()):
        self.root = None
        for value in values:
            self.root = insert(self.root, value)

    def __iter__(self):
        return walk(self.root)

    def __len__(self):
        return sum(1 for _ in self)


class Stump:
    def fit(self, values):
        self.cut = float(np.mean(values))
        return self


def insert(node, value):
    if node is None:
        return Node(value)
    if value < node.value:
        node.left = insert(node.left, value)
    else:
        node.right = insert(node.right, value)
    return node


def walk(node):
    if node:
        yield from walk(node.left)
        yield node.value
        yield from walk(node.right)


def smallest(values, key=None):
    return sorted(values, key=key)[:LIMIT]


def evaluate(model, rows, labels):
    return float(np.mean(model.fit(rows, labels).predict(rows) == labels))


def sample(size):
    return np.random.rand(size), random.random()


def roll():
    return random.randint(1, 6) + random.randint(1, 6)


def stamp():
    return int(time.time())


def show(tree):
    print(*tree)


def describe(tree):
    return str({"size": len(tree), "values": list(tree)})
