"""The shortcut never changes a value: random notebooks, read in a random order, against a full run.

In a template, each capital letter stands for one of a few variables of one type: A and B are
arrays, L and M lists of lists, N and K numbers, D and E DataFrames, F and G functions, P and Q
the student's objects, R a random generator and I an iterator.
"""

import copy
import random
import re
import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pytest
from notebooks import from_the_top, installed, saved

from grader.boundary import ambient

VARIABLES = {"AB": "abc", "LM": "lm", "NK": "nk", "DE": "de", "FG": "fg", "PQ": "pq"}
VARIABLES |= {"R": ["rng"], "I": ["it"]}
HELPER = """
import numpy as np
calls = []
def note(x):
    calls.append(1)
    return len(calls)
def scale(x): x *= 2
def double(x): return x * 2
def noise(): return np.random.rand()
"""
START = """
import copy, functools, heapq, itertools, json, pickle, random
import numpy as np, pandas as pd
import tools
a, b, c = np.arange(4.0), np.ones(4), np.zeros(4)
l = [[1], [2]]
m = [[3], [4]]
n = 1
k = 2
d = pd.DataFrame({"x": [1.0, None, 3.0], "y": [4.0, 5.0, 6.0]})
e = pd.DataFrame({"x": [7.0, 8.0, None], "y": [0.0, 1.0, 2.0]})
def f(x): return x + n
g = lambda x: x * 2
class Model:
    made = 0
    def __init__(self, w): self.w = w
    def fit(self, x):
        self.w += x
        return self
    def count(self): Model.made += 1
    def __call__(self, x): return self.w * x + k
    def __getitem__(self, i): return self.w
    def __iadd__(self, x):
        x[0] += 1
        return self
    @property
    def weights(self): return self.w
class Child(Model):
    def fit(self, x): return super().fit(2 * x)
p = Model(np.ones(4))
q = Child(np.ones(4))
rng = np.random.default_rng(1)
it = itertools.count()
"""
TEMPLATES = r"""
A = B | A = B.copy() | A = B + N | A += B | A -= N | A[0] = N | A[1:] *= 2 | A = B[::-1]
A = B.reshape(2, 2).T.ravel() | A = np.asarray(B) | A = np.array(B) | A.sort() | A.fill(N)
np.add(A, 1, out=B) | np.add(A, 1, B) | np.copyto(A, B) | A, B = B, A | A = B if N > 2 else A
A = np.nan_to_num(B, copy=False) | A = B.astype(float, copy=False) | A.flat[2] = N | A.T[0] = K
N = float(A.sum()) | N = K + 1 | N += 1 | N = len(L) | N = F(K) | A = F(B) | del N | del A
N = 1 / 0 | A = missing | N = K; K = 5 | A = B[9] | (N := K * 2) | N: int = 7 | print(A, L, D)
L = M | L = M[:] | L = list(M) | L = M + [[N]] | L = copy.deepcopy(M) | L.append([N]) | L += M
L[0].append(N) | L[0] = M[-1] | L.extend(M[:1]) | L.reverse() | L = sorted(M) | L.pop()
L = [x for x in M] | [x.append(N) for x in L] | for x in L:\n x.append(1) | L.append(M[0])
L = [*M] | x, *L = M | heapq.heappush(L[0], N) | L = max([L, M], key=len) | del L[0]
box = {"v": A} | box["v"][0] += 1 | box.get("v")[1] = N | box.update(v=A) | A = box["v"]
box = dict(v=A) | for x in box.values():\n x += 1 | box.setdefault("w", A) | box = {**box}
add = L.append | add([N]) | for x, y in zip(L, M):\n y.append(len(x))
D = E | D = E.copy() | D = E.dropna() | D.dropna(inplace=True) | D["y"] = N | D.loc[0, "y"] = N
D.fillna(N, inplace=True) | D["y"] *= 2 | N = float(D["y"].sum()) | D = E.query("y > @k")
D = E.assign(y=lambda t: t.y + N) | D["y"] = D["y"].apply(F) | D = E.sample(frac=1) | D.describe()
D.columns = ["y", "x"] | D.iloc[0, 0] = K | D.insert(0, "z", N) | D = pd.DataFrame({"y": A})
def F(x): return x * N | def F(x): return x + A.sum() | F = G | F = lambda x: x - K
def F(x, seen=[]):\n seen.append(1)\n return x + len(seen) | def F(x, y=N): return x + y
def F(x):\n global N\n N += 1\n return x | def F(x):\n x += 1\n return x | F(A) | F(N)
def F(x):\n A[0] += 1\n return x | def F(x):\n L.append([1])\n return x | F = np.vectorize(G)
def F(x): return x + np.random.rand() | F = functools.partial(G) | list(map(F, [A, B]))
def make(t):\n def inner(x):\n  nonlocal t\n  t = t + 1\n  return x + t\n return inner\nF = make(N)
def wrap(h):\n return lambda *x: h(*x) + K\n@wrap\ndef F(x): return x + N | F(*[A]) | F(x=A)
def F(x):\n global A\n A = B\n return x | table = {"h": F} | table["h"](A) | F.tag = N
P = Model(A) | P = Child(A.copy()) | P = Q | P.fit(A) | P = Q.fit(A) | A = P.w | A = P.weights
P.w = A | P.w[0] = N | A = P(B) | P.count() | N = Model.made | A = P[0] | P += A | P = copy.copy(Q)
P = copy.deepcopy(Q) | setattr(P, "w", A) | getattr(P, "fit")(A) | Model.fit(P, A) | F = P.__call__
Model.fit = lambda self, x: x.fill(3) or self | vars(P)["w"] = A | P = type(Q)(A)
setattr(Model, "fit", lambda self, x: x.fill(N) or self) | setattr(Child, "made", N)
np.random.seed(3) | np.random.seed(missing) | A = np.random.rand(4) | np.random.shuffle(A)
np.random.rand() | random.seed(N) | N = random.randrange(9) | random.shuffle(L) | random.random()
R = np.random.default_rng(2) | A = R.normal(size=4) | R.shuffle(A) | R.random() | A = R.permuted(B)
R = np.random.default_rng() | D = E.sample(frac=1, random_state=R)
I = iter(L[0] * 9) | N = next(I) | next(I) | I = (x + K for x in range(9)) | I = map(F, range(9))
def steps(x):\n while True:\n  x += 1\n  yield float(x[0])\nI = steps(A) | for N in I:\n break
I = D["y"].items().__iter__() | x = list(zip(range(2), I))
if N > 2:\n K = N | if N > 2:\n A = B\nelse:\n A[0] = 9 | for N in range(K % 3):\n A += N
try:\n N = L[5]\nexcept IndexError as K:\n A[1] = 1 | for i in range(2):\n N = 1 / i\n K = 9
with contextlib.suppress(NameError):\n N = missing | while len(L) < 3:\n L.append([K])
match L:\n case [x, *_]:\n  x.append(N) | if "n" in globals():\n K = 11
N = tools.note(1) | tools.note(1) | tools.scale(A) | A = tools.double(B) | N = tools.noise()
N = eval("k + 1") | eval("l.append([9])") | A = globals()["b"] | exec("n = k * 3; a = b")
globals()["k"] = N | def F(x): return x + eval("n") | F = eval("g") | L = eval("m")
from tools import double as F | from math import * | N = int(pi) | pi = 4
"""
TEMPLATES = [t.replace(r"\n", "\n") for t in re.split(r" \| |\n", TEMPLATES.strip())]


def random_cells(chance):
    def variable(match):
        letter = match[0]
        names = next(names for letters, names in VARIABLES.items() if letter in letters)
        return chosen.setdefault(letter, chance.choice(names))

    # Neighbouring templates use the same types, so a few stretches make statements meet.
    starts = [chance.randrange(len(TEMPLATES)) for _ in range(3)]
    pool = TEMPLATES[:12] + [t for start in starts for t in TEMPLATES[start : start + 18]]
    cells = ["import contextlib", START]
    for _ in range(chance.randint(5, 30)):
        chosen = {}
        cells.append(re.sub(r"\b[ABLMNKDEFGPQRI]\b", variable, chance.choice(pool)))
    return cells


def seen(value):
    """What a check can tell of a value without changing it."""
    if isinstance(value, pd.DataFrame):
        return repr(value.to_dict("split"))
    if isinstance(value, np.ndarray):
        return repr(value.tolist())
    if isinstance(value, np.random.Generator):
        return copy.deepcopy(value).random()
    if hasattr(value, "made"):
        return type(value).__name__, seen(value.w), value.made
    if callable(value) or isinstance(value, Iterator):
        return type(value).__name__
    return repr(value)


def outcome(function):
    ambient.fix_randomness()
    try:
        return seen(function(1.0))
    except Exception as error:
        return type(error)


def check_one(seed, root):
    chance = random.Random(seed)
    cells = random_cells(chance)
    names = chance.sample([name for names in VARIABLES.values() for name in names], 6)
    with installed(root, {"lab.ipynb": saved(*cells), "tools.py": HELPER}) as loader:
        ambient.fix_randomness()
        full = from_the_top(cells)
        expected = {name: seen(full.get(name)) for name in names}
        called = outcome(full.get("f"))
        loader.forget()
        ambient.fix_randomness()
        lab = loader.load("lab")
        for name in names:
            np.random.seed(chance.randrange(9))  # the check's own draws must not matter
            assert seen(getattr(lab, name, None)) == expected[name], (seed, names, name, cells[2:])
        assert outcome(getattr(lab, "f", None)) == called, (seed, names, cells[2:])


@pytest.fixture(autouse=True)
def restore_generators(monkeypatch):
    monkeypatch.setattr(np.random.bit_generator, "randbits", np.random.bit_generator.randbits)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "seeds", [range(20), pytest.param(range(20, 300), marks=pytest.mark.slow)], ids=str
)
def test_the_shortcut_never_changes_a_value(tmp_path, seeds):
    for seed in seeds:
        check_one(seed, tmp_path)
