"""The decoder is all that student code can reach in the trusted process."""

import json

import numpy as np
import pytest
from grader.worker.wire import SIZES, Garbled, Handle, decode, encode, message_size
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
ARRAYS = arrays(st.sampled_from([float, np.int64, bool]), array_shapes(min_dims=0, min_side=0))
VALUES = st.recursive(
    LEAVES | ARRAYS | st.builds(Handle, st.integers(), st.text(max_size=5)),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=6,
)
TAGS = st.sampled_from(["f", "i", "b", "tuple", "dict", "handle", "other"])
ALMOST_MESSAGES = st.recursive(
    LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TAGS, inner, max_size=2)
)


def is_plain(value):
    if type(value) in (list, tuple):
        return all(map(is_plain, value))
    if type(value) is dict:
        return is_plain(list(value.items()))
    if type(value) is np.ndarray:
        return value.dtype.kind in "fib"
    return value is None or type(value) in (bool, int, float, str, Handle)


def assert_plain_or_garbled(message):
    try:
        value = decode(message)
    except Garbled:
        return
    assert is_plain(value)


@given(VALUES)
def test_values_survive_the_trip(value):
    message = encode(value)
    assert message_size(message) == len(message)
    assert repr(decode(message)) == repr(value)


@settings(max_examples=300)
@given(st.binary(), st.booleans())
def test_arbitrary_bytes(content, framed):
    assert_plain_or_garbled(SIZES.pack(len(content), 0) * framed + content)


@settings(max_examples=300)
@given(ALMOST_MESSAGES, st.binary(max_size=32))
def test_arbitrary_json(content, tail):
    text = json.dumps(content).encode()
    assert_plain_or_garbled(SIZES.pack(len(text), len(tail)) + text + tail)


@given(VALUES, st.data())
def test_damaged_messages(value, data):
    message = bytearray(encode(value))
    message[data.draw(st.integers(0, len(message) - 1))] = data.draw(st.integers(0, 255))
    assert_plain_or_garbled(message)


@pytest.mark.parametrize(
    "text", [b"[" * 10**5, b"[" * 99 + b"]" * 99, b"9" * 10**5, b'{"f": [0, 1e99]}', b'{"f": [9]}']
)
def test_costly_messages_are_garbled(text):
    with pytest.raises(Garbled):
        decode(SIZES.pack(len(text), 0) + text)


def test_a_huge_message_is_refused_by_its_first_bytes():
    with pytest.raises(Garbled):
        message_size(SIZES.pack(10, 2**31))
