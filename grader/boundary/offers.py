"""Which attributes of the course's own objects student code may use."""

import functools
import io
import random
import types
from typing import Any

from grader.boundary.classes import TEST_TOOLS

CALL_ONLY = (types.MethodType, types.BuiltinMethodType, functools.partial)
# Beside the public names, these may be read: Python, NumPy, scikit-learn and PyTorch ask for them.
HARMLESS_NAMES = frozenset(
    """
    __name__ __qualname__ __module__ __doc__ __match_args__ __array__ __sklearn_tags__
    __sklearn_clone__ __sklearn_is_fitted__ _estimator_type _parameters _buffers _modules _apply
    _load_from_state_dict _load_state_dict_post_hooks
    """.split()  # noqa: SIM905
)
TABLES = ("__dict__", "__dataclass_fields__")  # of which the public entries may be read


def may_read(target: Any, name: str) -> bool:
    if name in TABLES:
        return name != "__dict__" or not isinstance(target, type)
    return name in HARMLESS_NAMES or _is_public(target, name)


def may_change(target: Any, name: str) -> bool:
    return _is_public(target, name) and not isinstance(target, type)


def read(target: Any, name: str) -> Any:
    value = getattr(target, name)
    if name in TABLES:
        return {key: each for key, each in value.items() if _is_public(target, key)}
    return value


def _is_public(target: Any, name: str) -> bool:
    return not (name.startswith("_") or isinstance(target, CALL_ONLY) or _is_a_tools(target, name))


def _is_a_tools(target: Any, name: str) -> bool:
    """Whether this belongs to a test tool: with `reset_mock`, a spy could be made to forget."""
    if isinstance(target, io.IOBase | random.Random):  # captured streams, and Hypothesis's own
        return False
    if isinstance(target, types.FunctionType):
        return "mock" in vars(target)  # what `autospec` makes
    lineage = type(target).__mro__
    tools = [kind for kind in lineage if kind.__module__.partition(".")[0] in TEST_TOOLS]
    is_a_mock = any(kind.__name__ == "NonCallableMock" for kind in tools)
    if type(target) in tools and not is_a_mock:
        return True
    if is_a_mock:  # whose own class holds only what the check has put there
        return name == "method_calls" or any(name in vars(kind) for kind in lineage[1:])
    return any(name in vars(kind) for kind in tools)
