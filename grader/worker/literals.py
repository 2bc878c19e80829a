"""Values as Python source that makes them again, each on one line."""

import datetime
import decimal
import fractions
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

MOST_ENTRIES = 600
# What a literal may need, by the prefix that shows it.
IMPORTS = {
    "np.": "import numpy as np",
    "pd.": "import pandas as pd",
    "torch.": "import torch",
    "scipy.sparse.": "import scipy.sparse",
    "datetime.": "import datetime",
    "Decimal(": "from decimal import Decimal",
    "Fraction(": "from fractions import Fraction",
    "random.seed(": "import random",
}
SELF_DESCRIBING = (
    *(type(None), bool, int, complex, str, bytes, range, slice),
    *(datetime.date, datetime.time, datetime.timedelta, decimal.Decimal, fractions.Fraction),
)


class NoLiteral(Exception):
    """The value is too large to write out, or is not plain data."""


def literal(value: Any) -> str:
    parts = itertools.count()

    def write(part: Any) -> str:
        if next(parts) > 2 * MOST_ENTRIES or _entries(part) > MOST_ENTRIES:
            raise NoLiteral
        return _written(part, write)

    try:
        return write(value)
    except RecursionError:  # it holds itself
        raise NoLiteral from None


def _written(value: Any, inner: Callable[[Any], str]) -> str:
    kind = type(value)
    library, name = kind.__module__.partition(".")[0], kind.__name__
    if isinstance(value, np.generic):
        return inner(value.item())
    if isinstance(value, float):
        return repr(value) if math.isfinite(value) else f'float("{value}")'
    if isinstance(value, SELF_DESCRIBING) and library != "pandas":
        return repr(value)
    if kind is list:
        return f"[{', '.join(map(inner, value))}]"
    if kind is tuple:
        return f"({', '.join(map(inner, value))}{',' * (len(value) == 1)})"
    if kind in (set, frozenset):
        return f"{name}([{', '.join(sorted(map(inner, value)))}])"
    if kind is dict:
        return "{" + ", ".join(f"{inner(k)}: {inner(v)}" for k, v in value.items()) + "}"
    if kind in (np.ndarray, np.matrix):
        if not value.size:
            return f'np.zeros({value.shape}, "{value.dtype}")'
        is_usual = value.dtype in (float, int, bool) or value.dtype.kind == "U"
        dtype = "" if is_usual else f', dtype="{value.dtype}"'
        return f"np.{name.removeprefix('nd')}({inner(value.tolist())}{dtype})"
    if kind is np.random.Generator:
        seed = getattr(value.bit_generator.seed_seq, "entropy", None)
        if np.random.default_rng(seed).bit_generator.state == value.bit_generator.state:
            return f"np.random.default_rng({seed})"
    if library == "pandas" and name in ("DataFrame", "Series"):
        index = value.index.tolist()
        labels = "" if index == list(range(len(index))) else f", index={inner(index)}"
        data = value.tolist() if name == "Series" else value.to_dict("list")
        return f"pd.{name}({inner(data)}{labels})"
    if library == "pandas" and name == "Timestamp":
        return f'pd.Timestamp("{value}")'
    if library == "torch" and name == "Tensor":
        gradient = ", requires_grad=True" if value.requires_grad else ""
        return f"torch.tensor({inner(value.tolist())}, dtype={value.dtype}{gradient})"
    if library == "scipy" and hasattr(value, "toarray"):
        return f"scipy.sparse.{name}({inner(value.toarray())})"
    raise NoLiteral


def _entries(value: Any) -> float:
    if isinstance(value, str | bytes):
        return len(value) / 10
    if isinstance(value, list | tuple | set | frozenset | dict):
        return len(value)
    return math.prod(value.shape) if hasattr(type(value), "shape") else 1
