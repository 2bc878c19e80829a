"""Values of every type that crosses the boundary by copy, and a strict test of their equality."""

import array
import collections
import datetime
import decimal
import fractions
import pathlib
import random
import sys
import types
import zoneinfo

import numpy as np
import pandas as pd
from scipy import sparse

MELBOURNE = zoneinfo.ZoneInfo("Australia/Melbourne")


def built_in():
    return [
        *(2**70, "\udc80é", 1j, range(3), slice(1, None), ..., NotImplemented, b"a" * 2**15),
        *({1}, frozenset("a"), bytearray(b"a"), array.array("d", [1]), {"a": [1]}.items()),
        *({"a": 1}.keys(), types.MappingProxyType({1: 2}), types.SimpleNamespace(a=1)),
        *(collections.Counter("aab"), collections.OrderedDict(a=1), collections.deque([1], 2)),
        *(collections.defaultdict(None, a=1), decimal.Decimal("0.10"), fractions.Fraction(1, 3)),
        datetime.datetime(2024, 4, 7, 2, 30, tzinfo=MELBOURNE, fold=1),
        *(datetime.date(2024, 1, 1), datetime.time(1, tzinfo=datetime.timezone.utc)),
        *(datetime.timedelta(1, 2), pathlib.Path("a"), random.Random(1)),
    ]


def of_numpy():
    grid = np.arange(6.0).reshape(2, 3)
    record = np.dtype([("a", "i1"), ("b", "f8", (2,)), ("c", [("d", "U2")])], align=True)
    return [
        *([grid, grid[1], grid.T], grid[:, ::2], grid.view(np.matrix), np.array(1), np.ones(0)),
        *(np.zeros(2, record), np.rec.array([(1, 2.0)]), np.array(["a", None]), np.array([""])),
        *(
            np.array(["a"], "T"),
            np.array([1], "M8[D]"),
            np.array([1], ">i2"),
            np.zeros(1, record)[0],
        ),
        *(np.float64(1), np.float16(1), np.str_("a"), np.bytes_(b"a"), np.True_, record),
        *(np.ma.array([1, 2], mask=[0, 1], fill_value=7), np.ma.array(["a"]), np.ma.masked),
        *(np.random.default_rng(1), np.random.RandomState(1)),
        *(np.random.Generator(kind(1)) for kind in (np.random.Philox, np.random.SFC64)),
    ]


def of_scipy():
    layouts = ["csr", "csc", "bsr", "coo", "dia", "lil", "dok"]
    matrix = sparse.csr_matrix([[1.0, 0, 2], [0, 3, 0]])
    others = [sparse.csr_array((2, 2), dtype=bool), sparse.coo_array([1, 0, 2])]
    return [*(matrix.asformat(layout) for layout in layouts), *others]


def of_pandas():
    days = pd.date_range("2024-01-01", periods=2, tz="Australia/Melbourne", name="day")
    columns = [
        *([1, 2], ["a", None], [0.5, np.nan], [3, 4], days, days.tz_localize(None), days - days),
        *(pd.Categorical(["b", None], ["b", "a"], ordered=True), pd.cut([1, 3], [0, 2, 4])),
        *(pd.array([1, None], kind) for kind in ("Int64", "Float32", "boolean", "string")),
        pd.period_range("2024-01", periods=2, freq="M"),
        pd.interval_range(0, 2),
        pd.arrays.SparseArray([0, 1]),
    ]
    labelled = pd.Series([[1], pd.NA], pd.MultiIndex.from_tuples([(1, "a"), (2, None)]), name=(1,))
    labelled.attrs["unit"] = "m"
    return [
        *(pd.DataFrame(dict(enumerate(columns[:4]))), pd.DataFrame(), pd.DataFrame(index=days)),
        pd.DataFrame(np.ones((2, 2)), columns=["a", "a"]),
        pd.DataFrame({"a": columns[5], "b": columns[7]}),
        *(labelled, pd.Series([days[0]], dtype=object), *columns[4:], pd.RangeIndex(5, 0, -2)),
        *(pd.Series([1]).array, pd.CategoricalIndex(["a"]), pd.Index([(1, 2), 3]), days.dtype),
        *(days[0], days[0].to_pydatetime(), days.tz_convert(MELBOURNE), days.tz_convert("UTC")),
        *(pd.NA, pd.NaT, pd.Timedelta(1), pd.Period("2024Q1"), pd.Interval(0, 1), days.freq),
    ]


def of_torch():
    import torch

    grid, weight = torch.arange(6.0).reshape(2, 3), torch.nn.Parameter(torch.ones(2))
    weight.grad = torch.zeros(2)
    return [
        *([grid, grid[1], grid.T], grid[:, ::2], weight, grid.bfloat16(), grid > 1, grid.sum()),
        *(torch.ones(0), torch.tensor([1j]).conj(), grid.max(0), grid.shape, grid.dtype),
        *(grid.device, torch.Generator().manual_seed(1)),
    ]


def assert_same(a, b):
    assert type(a) is type(b)
    torch = sys.modules.get("torch")
    if isinstance(a, pd.DataFrame):
        pd.testing.assert_frame_equal(a, b, check_index_type=True, check_exact=True)
    elif isinstance(a, pd.Series):
        pd.testing.assert_series_equal(a, b, check_index_type=True, check_exact=True)
        assert a.attrs == b.attrs
    elif sparse.issparse(a):
        assert_same(a.toarray(), b.toarray())
    elif type(a) is np.ndarray and not a.dtype.hasobject:
        assert (a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes())
    elif isinstance(a, random.Random | np.random.Generator | np.random.RandomState):
        assert a.random() == b.random()
    elif torch and isinstance(a, torch.Generator):
        assert torch.equal(a.get_state(), b.get_state())
    elif torch and isinstance(a, torch.Tensor):
        assert torch.equal(a, b) and (a.dtype, a.requires_grad) == (b.dtype, b.requires_grad)
        assert_same(a.grad, b.grad)
    elif isinstance(a, list | tuple):
        for pair in zip(a, b, strict=True):
            assert_same(*pair)
    elif isinstance(a, dict):
        assert_same(list(a.items()), list(b.items()))
    elif isinstance(a, set | frozenset):
        assert a == b
    elif type(a) is datetime.datetime:
        assert a.isoformat() == b.isoformat()
    else:
        assert repr(a) == repr(b)
