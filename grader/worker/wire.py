"""The only format in which anything reaches the trusted side: JSON, plus the bytes of arrays."""

import json
import math
import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

SIZES = struct.Struct("<II")
MAX_JSON_BYTES = 2**20
MAX_DEPTH = 30
MAX_NUMBERS = 4_000_000
CONNECTION_LOST = 213  # a worker's exit status, which student code is unlikely to choose
DTYPES = {"f": np.dtype("<f8"), "i": np.dtype("<i8"), "b": np.dtype("?")}


class Garbled(Exception):
    """The bytes are not a message."""


@dataclass(frozen=True)
class Handle:
    """Stands for an object that stays in the worker."""

    number: int
    description: str


def encode(value: Any) -> bytes:
    """Encode None, numbers, text, real arrays, handles, and lists, tuples and dicts of them."""
    chunks: list[bytes] = []

    def tagged(item: Any) -> Any:
        if isinstance(item, np.ndarray):
            kind = "i" if item.dtype.kind == "u" else item.dtype.kind
            chunks.append(np.asarray(item, DTYPES[kind]).tobytes())
            return {kind: item.shape}
        if isinstance(item, tuple):
            return {"tuple": [tagged(part) for part in item]}
        if isinstance(item, list):
            return [tagged(part) for part in item]
        if isinstance(item, dict):
            return {"dict": [[tagged(key), tagged(part)] for key, part in item.items()]}
        if isinstance(item, Handle):
            return {"handle": [item.number, item.description]}
        return item.item() if isinstance(item, np.generic) else item

    text = json.dumps(tagged(value)).encode()
    return b"".join([SIZES.pack(len(text), sum(map(len, chunks))), text, *chunks])


def message_size(start: bytes | bytearray) -> int:
    """The length of the message that begins with these bytes, if it is within the caps."""
    text_size, array_size = SIZES.unpack_from(start)
    if text_size > MAX_JSON_BYTES or array_size > 8 * MAX_NUMBERS:
        raise Garbled("the message is too large")
    return int(SIZES.size + text_size + array_size)


def decode(message: bytes | bytearray) -> Any:
    """Return the value, or raise Garbled. Arrays share the message's memory."""
    offset, numbers_left = SIZES.size, MAX_NUMBERS

    def untagged(item: dict[str, Any]) -> Any:
        nonlocal offset, numbers_left
        ((tag, parts),) = item.items()
        if tag == "tuple":
            return tuple(parts)
        if tag == "dict":
            return dict(parts)
        if tag == "handle":
            number, description = parts
            return Handle(int(number), str(description)[:200])
        if len(parts) > 32 or not all(type(n) is int and 0 <= n <= MAX_NUMBERS for n in parts):
            raise ValueError("not a shape")
        array = np.frombuffer(message, DTYPES[tag], math.prod(parts), offset)
        offset, numbers_left = offset + array.nbytes, numbers_left - array.size
        if numbers_left < 0:  # booleans are small here, but not once a check makes them floats
            raise ValueError("too many numbers")
        return array.reshape(parts)

    try:
        offset += SIZES.unpack_from(message)[0]
        value = json.loads(message[SIZES.size : offset].decode(), object_hook=untagged)
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError, struct.error) as error:
        raise Garbled(str(error)) from None
    level = [value]
    for _ in range(MAX_DEPTH):  # so that whoever reads the value may recurse
        nested = ([*item, *item.values()] if type(item) is dict else item for item in level)
        level = [part for item in nested if type(item) in (list, tuple) for part in item]
        if not level:
            return value
    raise Garbled("the message is nested too deeply")
