"""Messages as bytes: a MessagePack tree, and after it the large blocks of bytes that it names."""

import math
import struct
from collections.abc import Callable
from typing import Any

from msgspec import msgpack

HEADER = struct.Struct("<QI")  # the size of the tree, and the number of blocks
BLOCK_SIZE = struct.Struct("<Q")
LARGE = 2**15  # bytes from which a block is kept out of the tree, to spare two copies
MAX_BYTES = 100 * 2**20  # of one message from student code
CONNECTION_LOST = 213  # as a worker's exit status, which student code is unlikely to choose

_encode, _decode = msgpack.Encoder().encode, msgpack.Decoder().decode


class Broken(Exception):
    """The conversation cannot go on. The argument says why, such as "closed" or "garbled"."""


def frames(tree: Any, blocks: list[bytes], limit: float = math.inf) -> list[bytes]:
    """The pieces to write, in order."""
    text = _encode(tree)
    pieces = [HEADER.pack(len(text), len(blocks)) + text]
    size = len(text)
    for block in blocks:
        pieces += [BLOCK_SIZE.pack(len(block)), block]
        size += len(block)
    if size > limit:
        raise Broken("too large")
    return pieces


def read_message(read: Callable[[int], bytes], limit: float) -> tuple[Any, list[bytes]]:
    """The tree and the blocks. `read(n)` gives exactly n bytes."""
    size, count = HEADER.unpack(read(HEADER.size))
    if size + count * LARGE > limit:
        raise Broken("garbled")
    text, blocks = read(size), []
    for _ in range(count):
        (block_size,) = BLOCK_SIZE.unpack(read(BLOCK_SIZE.size))
        size += block_size
        if size > limit:
            raise Broken("garbled")
        blocks.append(read(block_size))
    try:
        return _decode(text), blocks
    except (ValueError, TypeError, RecursionError, MemoryError):
        raise Broken("garbled") from None
