"""Messages as bytes: a MessagePack tree, and after it the large blocks of bytes that it names."""

import struct
from collections.abc import Callable
from typing import Any

from msgspec import msgpack

HEADER = struct.Struct("<QI")  # the size of the tree, and the number of blocks
BLOCK_SIZE = struct.Struct("<Q")
LARGE = 2**15  # bytes from which a block is kept out of the tree, to spare two copies
MAX_BYTES = 100 * 2**20  # of one message from student code

_encode, _decode = msgpack.Encoder().encode, msgpack.Decoder().decode


class Broken(Exception):
    """The conversation cannot go on. The argument says why, such as "closed" or "garbled"."""


def frames(tree: Any, blocks: list[bytes]) -> list[bytes]:
    """The pieces to write, in order."""
    text = _encode(tree)
    pieces = [HEADER.pack(len(text), len(blocks)) + text]
    for block in blocks:
        pieces += [BLOCK_SIZE.pack(len(block)), block]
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
