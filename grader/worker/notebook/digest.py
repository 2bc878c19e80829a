"""Tells whether a value has been changed in place."""

import pickle
import zlib
from types import FunctionType, ModuleType
from typing import Any


def digest(value: Any, module: str) -> int | None:
    """A checksum of the value's state, or None if it has none. `module` is the notebook's name."""
    checksum = _Checksum()
    pickler = _Pickler(
        checksum, protocol=5, buffer_callback=lambda part: checksum.write(part.raw())
    )
    pickler.module = module
    try:
        pickler.dump(value)
    except Exception:
        return None
    return checksum.value


class _Checksum:
    value = 0

    def write(self, data: Any) -> None:
        self.value = zlib.crc32(data, self.value)


class _Pickler(pickle.Pickler):
    """Its output is never loaded, so code needs no name: its identity and its state will do."""

    module = ""

    def reducer_override(self, value: Any) -> Any:
        if not isinstance(value, FunctionType | type | ModuleType | property | classmethod):
            return (id, (id(value),)) if isinstance(value, staticmethod) else NotImplemented
        if getattr(value, "__module__", None) != self.module:
            return id, (id(value),)
        state = [item for item in vars(value).items() if not item[0].startswith(("__", "_abc"))]
        if isinstance(value, FunctionType):
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            return id, (id(value),), (state, cells, value.__defaults__, value.__kwdefaults__)
        return id, (id(value),), state
