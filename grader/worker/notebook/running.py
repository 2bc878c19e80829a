"""Runs the statements that a name depends on, so that it has its value from the top.

Statements run in whatever order the names are asked for. Each sees the variables, the random
state and the folder that it would have seen in its turn. Where an object has been changed too
early, the statements that made it are undone, and run again.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from grader.boundary.ambient import GENERATORS, Randomness
from grader.worker.notebook.digest import digest
from grader.worker.notebook.statements import Statement
from grader.worker.notebook.things import (
    Class,
    Effects,
    Function,
    Scope,
    Setting,
    Value,
    can_be_remade,
    is_data,
    reach,
    union,
    within,
)

DELETED = object()
CHEAP_TO_SEED = ("numpy", "python")  # PyTorch would have to be imported
READ_ANY_NAME = {"eval", "exec", "globals"}


class Needs(NamedTuple):
    """What a statement, or a name at the end of the notebook, depends on."""

    binders: dict[str, int]  # for each name that it may read, the statement that gives its value
    things: Value
    statements: set[int]


class Done(NamedTuple):
    """What a statement left behind."""

    values: dict[str, Any]
    random_states: dict[str, Any]
    folder: Path | None
    needed: set[int]


class HandedOut(NamedTuple):
    """A value that a check has seen, and so may have changed."""

    value: Any
    digest: int | None
    things: Value


class Run:
    def __init__(
        self,
        statements: list[Statement],
        effects: list[Effects],
        namespace: dict[str, Any],
        fallbacks: dict[str, Any],
        execute: Callable[[Statement], None],
    ) -> None:
        """`fallbacks` are values for names that the notebook may fail to bind."""
        self._statements, self._effects, self._execute = statements, effects, execute
        self._namespace, self._base, self._fallbacks = namespace, dict(namespace), fallbacks
        self._first_randomness, self._first_folder = Randomness(), Path.cwd()
        self._binders: dict[str, list[int]] = defaultdict(list)
        for number, each in enumerate(effects):
            for name in each.binds:
                self._binders[name].append(number)
        self._draws = [set(each.draws) for each in effects]
        self._done: dict[int, Done] = {}
        self._known_needs: dict[int, Needs] = {}
        self._handed_out: list[HandedOut] = []
        self._reach_of = cache(self._reach_afresh)
        self.is_running = False

    def names(self) -> set[str]:
        """Every name that the notebook may bind, as far as is known."""
        run = (name for done in self._done.values() for name in done.values)
        return {*filter(str.isidentifier, self._binders), *run}

    def provide(self, name: str) -> None:
        """Put the name in the namespace, with the globals that its functions read."""
        end = len(self._statements)
        if self._binder(name, end) is not None:
            self._hand_out(self._run_aside(name))
        for each, value in self._fallbacks.items():
            if self._binder(each, end) is None:
                self._namespace.setdefault(each, value)

    def _run_aside(self, name: str) -> Needs:
        """Statements run in the namespace, but leave no trace in it, or in the random state."""
        visible, randomness, folder = dict(self._namespace), Randomness(), Path.cwd()
        self.is_running = True
        try:
            return self._run_for(name, settled=visible.keys() - self._base.keys())
        except BaseException:  # a statement was stopped halfway, so no object can be trusted
            self._done.clear()
            self._known_needs.clear()
            raise
        finally:
            self.is_running = False
            self._namespace.clear()
            self._namespace.update(visible)
            randomness.restore()
            os.chdir(self._folder_before(len(self._statements)) or folder)

    def _hand_out(self, needs: Needs) -> None:
        for each, number in needs.binders.items():
            value = self._done[number].values[each]
            if value is not DELETED:
                self._namespace[each] = value
                things = self._effects[number].binds.get(each, set())
                self._handed_out.append(HandedOut(value, self._digest(value), things))

    def _run_for(self, name: str, settled: set[str]) -> Needs:
        wanted: set[int] = set()  # it only grows, or undoing and running could go on for ever
        run_now: set[int] = set()  # these may turn out to need more, by drawing random numbers
        unchecked = list(self._handed_out)
        end = len(self._statements)
        process: Value = {thing for thing in self._effects[0].uses if isinstance(thing, Setting)}
        while True:
            needs = self._find_needs({name}, process, end, settled)
            wanted |= needs.statements
            waiting = list(wanted)
            for number in waiting:
                if number not in self._done or number in run_now:
                    more = self._needs(number).statements - wanted
                    wanted |= more
                    waiting += more
            if wanted <= self._done.keys():
                return needs
            for number in sorted(wanted - self._done.keys()):
                run_now.add(number)
                spoilt = self._changed_too_early(number) | self._changed_by_check(number, unchecked)
                if self._undo(set(), spoilt) or not self._run(number):
                    self._known_needs.clear()
                    break

    # What depends on what

    def _needs(self, number: int) -> Needs:
        if number not in self._known_needs:
            effects = self._effects[number]
            names = effects.reads | self._statements[number].names_in_strings
            needs = self._find_needs(names, effects.uses, number, set())
            for generator in self._draws[number] - {effects.seeds}:
                needs.statements.update(self._earlier_draws(generator, number))
            if effects.may_draw:  # seeding costs nothing, and saves a second run if it does draw
                earlier = enumerate(self._effects[:number])
                needs.statements.update(n for n, each in earlier if each.seeds in CHEAP_TO_SEED)
            self._known_needs[number] = needs
        return self._known_needs[number]

    def _find_needs(self, names: set[str], things: Value, before: int, settled: set[str]) -> Needs:
        needs = Needs({}, reach(things), set())
        seen, waiting = set(settled), [*names, *self._late_reads(needs.things, before)]
        for name in waiting:
            if name in seen:
                continue
            seen.add(name)
            number = self._binder(name, before)
            if number is not None:
                needs.binders[name] = number
                new = self._reach_of(name, number) - needs.things
                needs.things.update(new)
                waiting += self._late_reads(new, before)
            elif name in READ_ANY_NAME:
                waiting += self.names()
        changers = (n for n in range(before) if self._effects[n].changed_among(needs.things))
        needs.statements.update(needs.binders.values(), changers)
        return needs

    def _reach_afresh(self, name: str, number: int) -> Value:
        binds = self._effects[number].binds
        return reach(binds.get(name, set()) | binds.get("*", set()))

    def _late_reads(self, things: Value, before: int) -> set[str]:
        homes = {t.home for t in things if isinstance(t, Function | Scope) and t.born <= before}
        return {n for home in homes if home is not None for n in self._statements[home].late_reads}

    def _binder(self, name: str, before: int) -> int | None:
        """The last statement that binds the name. One that has not run yet is taken to do so."""
        stars = [] if name.startswith("__") else self._binders.get("*", [])
        for number in sorted([*self._binders.get(name, []), *stars], reverse=True):
            if number < before and (number not in self._done or name in self._done[number].values):
                return number
        return None

    def _earlier_draws(self, generator: str, before: int) -> Iterator[int]:
        """The statements that may have moved a generator on, back to the one that seeded it."""
        for number in reversed(range(before)):
            effects = self._effects[number]
            if effects.seeds == generator:
                yield number
                if number not in self._done or generator in self._done[number].random_states:
                    return
            elif effects.may_draw and not effects.seeds:
                yield number

    # Running

    def _run(self, number: int) -> bool:
        """Returns whether all went as the plan assumed."""
        effects, needs = self._effects[number], self._needs(number)
        given = {name: self._done[binder].values[name] for name, binder in needs.binders.items()}
        given = {name: value for name, value in given.items() if value is not DELETED}
        given = self._base | self._fallbacks | given
        self._namespace.clear()
        self._namespace.update(given)
        folder = self._folder_before(number) or self._first_folder
        os.chdir(folder)
        before = self._set_random_states(number)

        self._execute(self._statements[number])

        values = {n: v for n, v in self._namespace.items() if given.get(n, DELETED) is not v}
        values |= dict.fromkeys(given.keys() - self._namespace.keys(), DELETED)
        moved = {
            name for name, each in GENERATORS.items() if each.fingerprint() != before.get(name)
        }
        drawn = (moved if effects.may_draw else set()) | (self._draws[number] & GENERATORS.keys())
        if effects.seeds and not moved:  # it may have raised, so the earlier draws still count
            drawn = set()
        states = {name: GENERATORS[name].get() for name in drawn}
        new_folder = None if Path.cwd() == folder else Path.cwd()
        self._done[number] = Done(values, states, new_folder, needs.statements)

        as_planned = values.keys() == effects.binds.keys() and drawn == self._draws[number]
        self._draws[number] |= drawn
        for name, value in values.items():
            if isinstance(value, Iterator | defaultdict):
                for thing in effects.binds.get(name, set()):
                    thing.is_used_up |= thing.born == number
                as_planned = False
        misled = {
            later
            for later in self._done
            for name in drawn & self._draws[later] - {self._effects[later].seeds}
            if later > number and number in self._earlier_draws(name, later)
        }
        return not self._undo(misled, set()) and as_planned

    def _set_random_states(self, number: int) -> dict[str, Any]:
        self._first_randomness.restore()
        states: dict[str, Any] = {}
        for done in self._done_before(number):
            states |= done.random_states
        for name, state in states.items():
            GENERATORS[name].set(state)
        return {name: generator.fingerprint() for name, generator in GENERATORS.items()}

    def _folder_before(self, number: int) -> Path | None:
        folders = [done.folder for done in self._done_before(number) if done.folder]
        return folders[-1] if folders else None

    def _done_before(self, number: int) -> list[Done]:
        return [self._done[earlier] for earlier in sorted(self._done) if earlier < number]

    # Undoing

    def _changed_too_early(self, number: int) -> Value:
        things = self._needs(number).things | self._effects[number].changes
        things = {thing for thing in things if thing.born <= number and can_be_remade(thing)}
        return union(self._effects[n].changed_among(things) for n in self._done if n > number)

    def _changed_by_check(self, number: int, unchecked: list[HandedOut]) -> Value:
        spoilt: Value = set()
        for out in list(unchecked):
            own = {thing for thing in out.things if isinstance(thing, Function | Class)}
            things = own | {t for t in within(out.things) if is_data(t) or t.is_used_up}
            if not things.isdisjoint(self._needs(number).things):
                unchecked[:] = [other for other in unchecked if other is not out]
                if out.digest is None or out.digest != self._digest(out.value):
                    self._handed_out = [other for other in self._handed_out if other is not out]
                    spoilt |= things
        return spoilt

    def _undo(self, misled: set[int], spoilt: Value) -> bool:
        """Forget the statements that ran on wrong values, or that made or changed spoilt things."""
        if not misled and not spoilt:
            return False
        for number in sorted(self._done):
            if self._done[number].needed & misled:
                misled.add(number)
        undone: set[int] = set()
        more = misled | self._involved_with(spoilt)
        while more:
            undone |= more
            for number in more:
                effects = self._effects[number]
                spoilt |= effects.changed_among(effects.touches | effects.changes)
                spoilt |= {thing for thing in self._results(number) if thing.born == number}
            spoilt = set(filter(can_be_remade, spoilt))
            more = self._involved_with(spoilt) - undone
        for number in undone:
            del self._done[number]
            for module in self._effects[number].imports:
                sys.modules.pop(module, None)
        return bool(undone)

    def _involved_with(self, things: Value) -> set[int]:
        return {
            number
            for number in self._done
            if self._effects[number].changed_among(things) or self._results(number) & things
        }

    def _results(self, number: int) -> Value:
        return union(self._reach_of(name, number) for name in self._effects[number].binds)

    def _digest(self, value: Any) -> int | None:
        return digest(value, self._base["__name__"])
