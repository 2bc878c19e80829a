"""Fills dataclasses from TOML tables, with errors that name the key."""

import dataclasses
import math
import types
from typing import Any, Literal, get_args, get_origin

from grader.errors import UsageError

WORDS = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false"}


def build(kind: Any, value: Any, key: str = "") -> Any:
    """Return `value` as an instance of the type annotation `kind`."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is types.UnionType:
        return None if value is None else build(arguments[0], value, key)
    if origin is Literal:
        _require(value in arguments, key, "one of " + ", ".join(map(repr, arguments)), value)
        return value
    if origin is list:
        _require(isinstance(value, list), key, "a list in [brackets]", value)
        return [build(arguments[0], item, key) for item in value]
    if kind in WORDS:
        fits = type(value) is kind or (kind is float and type(value) is int)
        _require(fits, key, WORDS[kind], value)
        _require(kind is str or 0 <= value < math.inf, key, "zero or more", value)
        return value
    _require(isinstance(value, dict), key, "a table", value)
    prefix = f"{key}." if key else ""
    if origin is dict:
        return {name: build(arguments[1], item, prefix + name) for name, item in value.items()}
    return _build_dataclass(kind, value, prefix)


def _build_dataclass(kind: Any, table: dict[str, Any], prefix: str) -> Any:
    fields = {field.name: field for field in dataclasses.fields(kind)}
    for name in table:
        if name not in fields:
            raise UsageError(f"unknown key '{prefix}{name}'. {suggest(name, list(fields))}")
    for name, field in fields.items():
        if name not in table and field.default is field.default_factory:  # both are MISSING
            raise UsageError(f"the key '{prefix}{name}' is missing")
    values = {name: build(fields[name].type, item, prefix + name) for name, item in table.items()}
    for name, item in values.items():
        _require(item != 0 or fields[name].metadata != POSITIVE, prefix + name, "above 0", item)
    return kind(**values)


POSITIVE = {"positive": True}


def positive(default: Any = dataclasses.MISSING) -> Any:
    """Declare a numeric field for which zero makes no sense."""
    return dataclasses.field(default=default, metadata=POSITIVE)


def suggest(name: str, known: list[str]) -> str:
    import difflib

    close = difflib.get_close_matches(name, known, n=1)
    return f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(known)}."


def _require(condition: bool, key: str, wanted: str, value: Any) -> None:
    if not condition:
        raise UsageError(f"'{key}' must be {wanted}, not {value!r}")
