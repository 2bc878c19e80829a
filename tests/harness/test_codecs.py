"""Values come back as they went, and no message makes the decoder build anything else."""

import contextlib
import tracemalloc
import types
import warnings
from importlib.util import find_spec

import numpy as np
import pandas as pd
import plain_values
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as st_numpy
from plain_values import assert_same
from scipy import sparse

from grader.boundary import wire
from grader.boundary.trusted import TrustedPeer
from grader.boundary.values import Values, dump, load

NEEDS_TORCH = [pytest.mark.slow, pytest.mark.skipif(not find_spec("torch"), reason="no PyTorch")]
LIBRARIES = [
    *("built_in", "of_numpy", "of_scipy", "of_pandas"),
    pytest.param("of_torch", marks=NEEDS_TORCH),
]
KEYS = st.none() | st.booleans() | st.integers() | st.text(st.characters()) | st.binary()
ARRAYS = st_numpy.arrays(st_numpy.scalar_dtypes(), st_numpy.array_shapes(min_dims=0, min_side=0))
LEAVES = st.one_of(
    *(KEYS, st.floats(), st.complex_numbers(), st.datetimes(), st.fractions(), st.decimals()),
    *(ARRAYS, ARRAYS.map(np.transpose), st.sets(KEYS), st.frozensets(KEYS)),
    st.lists(st.floats() | st.text()).map(lambda cells: pd.DataFrame({"a": cells, "b": 1})),
)
NESTED = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)
# Each would make something vast, or reach outside an array, in a decoder that believed it.
HOSTILE_PARTS = [
    *(None, -1, 10**7, "|O", "|S9999999", "<M8[0s]", "1e9999999", b"\xff" * 8, ["tuple"]),
    *(["range", 0, 10**6, 1], ["tuple", 10**7], ["tuple", ["range", 0, 10**6, 1]]),
]


class Recipient(TrustedPeer):
    """The trusted side, with one message to read."""

    def __init__(self, data):
        pieces = [data]

        def read(size):
            piece, pieces[0] = pieces[0][:size], pieces[0][size:]
            if len(piece) < size:
                raise wire.Broken("closed")
            return piece

        super().__init__(types.SimpleNamespace(read=read))

    def origin(self, module):
        return "library"


def tree_of(value):
    values = Values(step=-1)
    return values.tree(value), values.blocks


def received(tree, blocks=()):
    message = b"".join(wire.frames(["return", [], [], [tree], [], []], list(blocks)))
    return Recipient(message).receive()[1][0]


def with_one_part_replaced(tree):
    for position, part in enumerate(tree[:16]):
        replacements = HOSTILE_PARTS if position else []
        if type(part) is bytes:
            replacements = [*replacements, b"\x7f" * len(part), b"\xfe" * len(part)]
        for new in [*replacements, *(with_one_part_replaced(part) if type(part) is list else [])]:
            yield [*tree[:position], new, *tree[position + 1 :]]


def use(value):
    """Do what would crash on an unsound value."""
    if sparse.issparse(value) and max(value.shape) < 100:
        value.toarray(), value.tocsc(), value @ np.ones(value.shape[-1])
    elif isinstance(value, pd.Categorical | pd.Series | np.ndarray):
        np.asarray(value).tolist()
    elif isinstance(value, np.random.Generator | np.random.RandomState):
        value.normal(size=700)


@pytest.mark.parametrize("library", LIBRARIES)
def test_each_type_comes_back(library):
    for value in getattr(plain_values, library)():
        assert_same(load(dump(value)), value)


@settings(max_examples=100)
@given(NESTED)
def test_any_nested_value_comes_back(value):
    assert_same(load(dump(value)), value)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_value_left_alone_has_not_changed(library):
    here, there = Values(), Values(step=-1)
    tree = here.tree(getattr(plain_values, library)())
    there.blocks = here.blocks
    there.value(tree)
    assert here.changes() == there.changes() == []


def test_identity_and_cycles_come_back():
    shared, cycle = np.ones(2), []
    cycle.append(cycle)
    first, second, view, cycle = load(dump([shared, shared, shared[1:], cycle]))
    assert first is second and np.shares_memory(view, first) and cycle[0] is cycle


def test_a_view_of_a_scattered_array_has_the_right_entries():
    here, there = Values(), Values(step=-1)
    scattered = np.arange(24).reshape(4, 6).T[::2]
    row = there.value(here.tree(scattered))[1]
    assert here.value(there.tree(row)).tolist() == scattered[1].tolist()


def test_only_a_views_own_entries_travel():
    table = np.frombuffer(b"question" + b"solution", "S8").copy()
    assert b"solution" not in dump(table[:1])


@pytest.mark.parametrize(
    "library", [*LIBRARIES[:3], pytest.param("of_pandas", marks=pytest.mark.slow), LIBRARIES[4]]
)
def test_a_hostile_part_makes_nothing_vast_or_unsound(library):
    for value in getattr(plain_values, library)():
        tree, blocks = tree_of(value)
        for hostile in with_one_part_replaced(tree):
            with warnings.catch_warnings(), contextlib.suppress(wire.Broken):
                warnings.simplefilter("ignore")
                tracemalloc.start()
                try:
                    made = received(hostile, blocks)
                finally:
                    _, peak = tracemalloc.get_traced_memory()
                    tracemalloc.stop()
                    assert peak < 3e6, hostile
                with contextlib.suppress(Exception):
                    use(made)


@pytest.mark.parametrize(
    ("value", "good", "bad"),
    [
        (sparse.csr_array(np.eye(3)[::-1]), np.int32([2, 1, 0]), np.int32([3, 1, 0])),
        (sparse.csc_array(np.eye(3)[::-1]), np.int32([2, 1, 0]), np.int32([2, -1, 0])),
        (sparse.csr_array((2, 2)), np.int32([0, 0, 0]), np.int32([0, 99, 0])),
        (sparse.coo_array([[0, 0, 1.0]]), np.int32([2]), np.int32([3])),
        (pd.Categorical(["a", "b", "a"]), np.int8([0, 1, 0]), np.int8([0, 2, 0])),
        (pd.MultiIndex.from_arrays([[5, 6, 5]]), np.int8([0, 1, 0]), np.int8([0, 2, 0])),
    ],
)
def test_an_index_out_of_range_is_refused(value, good, bad):
    message = b"".join(wire.frames(["return", [], [], [tree_of(value)[0]], [], []], []))
    assert message.count(good.tobytes()) == 1
    with pytest.raises(wire.Broken):
        Recipient(message.replace(good.tobytes(), bad.tobytes())).receive()


def test_bytes_are_never_taken_for_addresses():
    whole = ["array", -1, "<i8", bytes(8), [1], "C", True, 0, True]
    record = ["tuple", ["tuple", "a"], ["tuple", "|O"], ["tuple", 0], 8, False]
    for description in ["|O", record]:
        view = ["view", -2, -1, description, ["tuple", 1], ["tuple", 8], 0, True, 0]
        for tree in [[*whole[:2], description, *whole[3:]], ["tuple", whole, view]]:
            with pytest.raises(wire.Broken):
                received(tree)


def test_a_block_cannot_be_named_twice():
    array = ["|u1", ["block", 0], [wire.LARGE], "C", True, 0, True]
    assert received(["array", -1, *array], [bytes(wire.LARGE)]).size == wire.LARGE
    with pytest.raises(wire.Broken):
        received(["tuple", ["array", -1, *array], ["array", -2, *array]], [bytes(wire.LARGE)])


def test_a_pickle_from_the_worker_is_refused():
    with pytest.raises(wire.Broken):
        received(["pickle", -1, b"\x80\x05N.", []])


@settings(max_examples=200)
@given(st.binary(), st.booleans())
def test_arbitrary_bytes_are_refused(content, is_framed):
    with pytest.raises(wire.Broken):
        Recipient(wire.HEADER.pack(len(content), 0) * is_framed + content).receive()
