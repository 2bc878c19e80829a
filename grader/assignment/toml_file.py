"""Reads a TOML file into msgspec Structs, with errors that name the key."""

import types
import typing
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import msgspec
import tomli

from grader.errors import UsageError, suggest

T = TypeVar("T")
WORDS = {
    str: "text in quotes",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list in [brackets]",
}


def read_toml(path: Path, kind: type[T]) -> T:
    try:
        table = tomli.loads(path.read_text(encoding="utf-8-sig"))
        return msgspec.convert(table, kind)
    except UnicodeDecodeError:
        raise UsageError(f"{path}: the file must be saved as UTF-8") from None
    except tomli.TOMLDecodeError as error:
        line = error.doc.split("\n")[error.lineno - 1].strip()
        raise UsageError(f"{path}: {error}: {line}") from None
    except msgspec.ValidationError:
        raise UsageError(f"{path}: {_fault(kind, table, '')}") from None


def _fault(kind: Any, value: Any, key: str) -> str:
    """Find the innermost value that does not fit. msgspec's own message leaves its key out."""
    if get_origin(kind) in (typing.Union, types.UnionType):
        kind = get_args(kind)[0]  # the other is None, which TOML cannot write
    prefix = f"{key}." if key else ""
    if get_origin(kind) is list and isinstance(value, list):
        parts = [(get_args(kind)[0], item, key) for item in value]
    elif get_origin(kind) is dict and isinstance(value, dict):
        parts = [(get_args(kind)[1], item, prefix + name) for name, item in value.items()]
    elif hasattr(kind, "__struct_fields__") and isinstance(value, dict):
        fields = {field.name: field for field in msgspec.structs.fields(kind)}
        for name in value:
            if name not in fields and key.startswith("tasks.") and isinstance(value[name], dict):
                return f'to name a method, write [tasks."{prefix.removeprefix("tasks.")}{name}"]'
            if name not in fields:
                return f"unknown key '{prefix}{name}'. {suggest(name, list(fields))}"
        for name, field in fields.items():
            if field.required and name not in value:
                return f"the key '{prefix}{name}' is missing"
        parts = [(fields[name].type, item, prefix + name) for name, item in value.items()]
    else:
        return f"'{key}' must be {_wanted(kind, value)}, not {value!r}"
    return next(_fault(*part) for part in parts if not _fits(part[0], part[1]))


def _wanted(kind: Any, value: Any) -> str:
    if get_origin(kind) is Literal:
        return "one of " + ", ".join(map(repr, get_args(kind)))
    if get_origin(kind) is Annotated:
        plain, bounds = get_args(kind)
        return str(bounds.description) if _fits(plain, value) else WORDS[plain]
    return WORDS.get(get_origin(kind) or kind, "a table")


def _fits(kind: Any, value: Any) -> bool:
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError:
        return False
    return True
