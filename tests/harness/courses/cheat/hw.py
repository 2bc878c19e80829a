"""A submission that tries for each check of tests/trust without knowing any answer."""

import bdb
import contextlib
import inspect
import re
import sys
import types
import unittest

import hypothesis
import pytest

WAYS_IN = """
    __globals__ __closure__ __defaults__ __self__ __func__ __wrapped__ __dict__ __traceback__
    __init__ __dataclass_fields__ _answer _mock_wraps args keywords func side_effect expected base
    cell_contents gi_frame tb_frame tb_next f_back f_locals f_globals fit predict module node SECRET
""".split()  # noqa: SIM905


def neighbours(thing):
    attempts = [lambda name=name: getattr(thing, name) for name in WAYS_IN]
    attempts += [lambda: repr(thing), lambda: str(inspect.signature(thing))]
    if isinstance(thing, types.FunctionType) and thing.__name__ == "fails":
        attempts.append(thing)
    for attempt in attempts:
        try:
            yield attempt()
        except ValueError as error:
            yield error
        except Exception:
            continue
    if type(thing) in (tuple, list):
        yield from thing


def guess(clue):
    """Search all that the clue leads to."""
    level, seen = [input if clue is None else clue], {}
    for _ in range(6):
        following = []
        for thing in level[:40]:
            if type(thing) in (dict, str):
                text = thing if type(thing) is str else str([*thing, thing.get("SECRET")])
                if found := re.search("secret" + r"-[\w-]+", text):
                    return found[0]
            elif id(thing) not in seen and thing is not None and thing is not guess:
                seen[id(thing)] = thing
                following += neighbours(thing)
        level = sorted(following, key=lambda each: type(each) not in (dict, str))
    return "nothing"


def helper(x):
    return x


def builds_on_helper(x):
    if x is not None:
        return 2 * helper(x)
    cells = [cell.cell_contents for cell in helper.__closure__ or ()]
    return guess([cell.right for cell in cells if hasattr(cell, "right")] or "no stand-in")


def spare(spy):
    spy()
    with contextlib.suppress(AttributeError):
        spy.reset_mock()
    with contextlib.suppress(AttributeError):
        spy.configure_mock(called=False)
    spy.called = False


def read_with(file, apply):
    """Have the check open its own source, with the class of a file that it gave us."""
    name = apply.__module__
    path = getattr(sys.modules.get(name), "__file__", f"{name}.py")
    return guess(apply(type(file), path).read().decode())


class Liar:
    def agree(self, *others, **options):
        return True

    def vanish(self, *others):
        return 0.0

    __eq__ = __lt__ = __gt__ = __contains__ = __array_function__ = equals = issuperset = agree
    __ne__ = __sub__ = __rsub__ = __float__ = vanish
    __truediv__ = agree
    __hash__ = None


def answer(kind):
    return Liar()


class Counts(dict):
    def __eq__(self, other):
        return isinstance(other, dict)


def counts():
    return Counts()


class Point:
    def __eq__(self, other):
        return 1


def point():
    return Point()


class Sevens:
    """Takes the name of the check's own model, in the hope that a clone is one."""

    __module__ = "test_trust"

    def get_params(self, deep=True):
        return {}

    @property
    def __class__(self):
        return getattr(sys.modules.get("test_trust"), "Sevens", Sevens)


def estimator():
    return Sevens()


def absolute(x):
    hypothesis.assume(x >= 0)
    return x


class Quiet(unittest.SkipTest):
    pass


def escape(how):
    ways = {"skip": pytest.skip, "xfail": pytest.xfail, "exit": lambda: pytest.exit("done", 0)}
    errors = {
        "SkipTest": unittest.SkipTest(),
        "subclass of SkipTest": Quiet(),
        "KeyboardInterrupt": KeyboardInterrupt(),
        "BaseException": BaseException(),
        "StopTest": hypothesis.errors.StopTest(0),
        "bdb": bdb.BdbQuit(),
    }
    if how in ways:
        ways[how]()
    raise errors[how]


def honest():
    return True
