"""Finds the routines that a `forbidden` list names, and puts a guard in the place of each."""

import ctypes
import enum
import gc
import inspect
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from types import BuiltinFunctionType, FunctionType, GenericAlias, MethodType, ModuleType
from types import WrapperDescriptorType as Slot
from typing import Any, NamedTuple

NO_WORK = ("issparse", "isspmatrix")  # type tests
# Data, and the bases of students' own classes. A method of these is withheld only by its own name.
KEPT_CLASSES = (
    "numpy.ndarray", "numpy.matrix", "numpy.dtype", "numpy.generic", "numpy.ufunc", "sklearn.base.",
    "torch.Tensor", "torch._C.TensorBase", "torch.nn.modules.module.Module",
)  # fmt: skip
# Libraries may use these for anything. Only a call by student code itself counts.
PLUMBING = ("scipy.sparse._", "scipy._lib.", "scipy._external.", "sklearn.utils._")
LABELS = ("__name__", "__qualname__", "__module__", "__doc__")
IMMUTABLE_TYPE = 1 << 8  # in a class's __flags__


class Routine(NamedTuple):
    name: str
    is_plumbing: bool


class Guard:
    """Stands where a routine stood. `isinstance` and `inspect` take it for the routine."""

    def __init__(self, guards: "Guards", routine: Routine, original: Any) -> None:
        self._guards, self._routine = guards, routine
        guards.originals[self] = original
        vars(self).update({label: getattr(original, label, None) for label in LABELS})

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        self._guards.admit(self._routine)
        return self._guards.originals[self](*args, **kwargs)

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        is_method = instance is not None and hasattr(self._guards.originals[self], "__get__")
        return MethodType(self, instance) if is_method else self

    def __getattr__(self, name: str) -> Any:
        """Nothing here leads round the guard, not even `__wrapped__` or a ufunc's `outer`."""
        value = getattr(self._guards.originals[self], name)
        if name == "__closure__":
            return None
        is_routine = callable(value) and not isinstance(value, type)
        return self._guards.guard(value, self._routine) if is_routine else value

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._guards.originals[self])

    def __reduce__(self) -> str:
        return str(vars(self)["__qualname__"] or vars(self)["__name__"])  # pickled by its name


class Guards:
    """`admit` is asked before every call of a guarded routine, and raises to refuse it."""

    def __init__(self, names: list[str], admit: Callable[[Routine], None]) -> None:
        self.names, self.admit = names, admit
        self.originals: dict[Guard, Any] = {}
        self._guards: dict[int, Guard] = {}  # by the original's id
        self._classes: set[type] = set()
        self._places: dict[str, dict[str, Routine]] = defaultdict(dict)  # in case of a reload
        self._replaced: list[tuple[Any, Any, Any]] = []

    def cover(self, modules: list[ModuleType]) -> None:
        """Guard what these newly loaded modules define, under every name that they have for it."""
        packages = tuple(f"{name}." for name in self.names)
        for module in modules:
            for key, routine in list(self._places.get(module.__name__, {}).items()):
                self._withhold(vars(module).get(key), routine)
            if f"{module.__name__}.".startswith(packages):
                self._withhold_module(module)
        for name in self.names:
            self._withhold_named(name)
        for module in modules if self._guards else []:
            self._replace_in(module)

    def restore(self) -> None:
        while self._replaced:
            _put(*self._replaced.pop())

    def guard(self, original: Any, routine: Routine) -> Guard:
        if isinstance(original, Guard):
            return original
        if id(original) not in self._guards:
            self._guards[id(original)] = Guard(self, routine, original)
        return self._guards[id(original)]

    def _withhold_module(self, module: ModuleType) -> None:
        for key, value in list(vars(module).items()):
            if not callable(value) or key.startswith("__") or key in NO_WORK:
                continue
            home = _home(value, module)
            is_defined_here = any(_is_within(home, name) for name in self.names)
            if is_defined_here or (module.__name__ in self.names and _is_offered(key, module)):
                name = f"{home or module.__name__}.{key}"
                if not name.startswith(KEPT_CLASSES):
                    self._withhold(value, Routine(name, _is_plumbing(name)))

    def _withhold_named(self, name: str) -> None:
        owner, key = _owner(name), name.rpartition(".")[2]
        value = inspect.getattr_static(owner, key, None) if owner else None
        routine = Routine(name, _is_plumbing(name))
        if isinstance(owner, type):
            self._withhold_method(owner, key, routine)
        elif isinstance(value, type):
            self._withhold(value, routine)
            self._withhold_method(value, "__init__", routine)  # it may be inherited
            self._places[value.__module__][value.__name__] = routine
        elif callable(value) and not isinstance(value, Guard):
            self.guard(value, routine)
            for part in _private_parts(inspect.unwrap(value)):
                self.guard(part, Routine(name, is_plumbing=True))

    def _withhold(self, value: Any, routine: Routine) -> None:
        if not issubclass(type(value), type):
            # An object of a class written in Python is held back by its class's guards.
            is_python_object = callable(value) and inspect.isfunction(type(value).__call__)
            if callable(value) and not (is_python_object or isinstance(value, GenericAlias)):
                self.guard(value, routine)
        elif value not in self._classes and not issubclass(value, BaseException | type | enum.Enum):
            self._classes.add(value)
            for key in list(vars(value)):
                if key in ("__init__", "__call__") or not key.startswith("__"):
                    self._withhold_method(value, key, routine)

    def _withhold_method(self, owner: type, key: str, routine: Routine) -> None:
        method = inspect.getattr_static(owner, key, None)
        if isinstance(method, staticmethod | classmethod):
            if not isinstance(method.__func__, Guard):
                guard = Guard(self, routine, method.__func__)
                self._replace(owner, key, method, type(method)(guard))
        elif (
            callable(method) and inspect.isroutine(method) and not isinstance(method, Guard | Slot)
        ):
            # A guard of its own, since an allowed class may share the function.
            self._replace(owner, key, method, Guard(self, routine, method))

    def _replace_in(self, module: ModuleType) -> None:
        """Among its globals, and in its tables of functions."""
        namespace = vars(module)
        tables = [v for k, v in namespace.items() if type(v) is dict and not k.startswith("__")]
        for table in [namespace, *tables]:
            for key, value in [item for item in table.items() if id(item[1]) in self._guards]:
                guard = self._guards[id(value)]
                self._replace(table, key, value, guard)
                if table is namespace:
                    self._places[module.__name__][key] = guard._routine

    def _replace(self, owner: Any, key: Any, original: Any, guard: Any) -> None:
        self._replaced.append((owner, key, original))
        _put(owner, key, guard)


def _put(owner: Any, key: Any, value: Any) -> None:
    if isinstance(owner, dict):
        owner[key] = value
    elif owner.__flags__ & IMMUTABLE_TYPE:
        # A compiled class refuses setattr, so this writes to the dict behind its read-only view.
        gc.get_referents(vars(owner))[0][key] = value
        ctypes.pythonapi.PyType_Modified(ctypes.py_object(owner))
    else:
        setattr(owner, key, value)


def _is_within(module: str, name: str) -> bool:
    return f"{module}.".startswith(f"{name}.")


def _is_plumbing(name: str) -> bool:
    return name.startswith(PLUMBING) or name.partition(".")[0].strip("_") in sys.stdlib_module_names


def _home(value: Any, holder: ModuleType) -> str:
    """The module that defines it. A ufunc does not say, but it comes from a compiled module."""
    home = getattr(value, "__module__", None)
    if isinstance(home, str) and home in sys.modules:
        return home
    is_compiled = not str(vars(holder).get("__file__")).endswith(".py")
    return holder.__name__ if is_compiled else ""


def _is_offered(key: str, module: ModuleType) -> bool:
    """Whether the module hands out as its own what is defined elsewhere."""
    if "__all__" in vars(module):
        return key in module.__all__
    value = vars(module)[key]
    library = module.__name__.partition(".")[0]
    return isinstance(value, BuiltinFunctionType) and _is_within(_home(value, module), library)


def _owner(name: str) -> Any:
    """The module or class that holds the name, if it has been imported."""
    path, _, _ = name.rpartition(".")
    if not path or path in sys.modules:
        return sys.modules.get(path)
    outer = _owner(path)
    return outer and vars(outer).get(path.rpartition(".")[2])


def _private_parts(function: Any) -> Iterator[Any]:
    """The private routines that a function hands its work to, such as `_umath_linalg.svd_f`."""
    names = function.__code__.co_names if isinstance(function, FunctionType) else ()
    for name in names:
        value = function.__globals__.get(name) if name.startswith("_") else None
        parts = [vars(value).get(key) for key in names] if inspect.ismodule(value) else [value]
        yield from (part for part in parts if callable(part) and not isinstance(part, type))
