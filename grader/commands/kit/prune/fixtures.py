"""The fixtures that a check gets, found as pytest finds them."""

import ast
from collections.abc import Iterator

from grader.commands.kit.prune.outline import Outline, Part, Place, Scope, is_autouse
from grader.commands.kit.prune.uses import Function, leading_chain, parameters


class Fixtures:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.names = {part: name for part in outline.parts if (name := _fixture_name(part))}
        self.plugins = [
            place.scope
            for module in outline.modules.values()
            for part in module.binders.get("pytest_plugins", [])
            for name in _texts(part.node)
            for place in outline.resolve(module, ("import", name))
            if place.scope and not place.name
        ]

    def of(self, check: Part, home: Scope) -> list[Place]:
        """The names that lead to the fixtures of a check that pytest collects from `home`."""
        offered = list(self._offered(home))
        ancestry = self.outline.ancestry(home)
        marked = [scope.head for scope in ancestry]
        for scope in [*ancestry, home.module]:
            marked += scope.binders.get("pytestmark", [])
        wanted = [name for part in [check, *marked] for name in _requests(part)]
        wanted += [
            self.names[fixture]
            for fixture, _ in offered
            if isinstance(fixture.node, Function) and is_autouse(fixture.node)
        ]
        found: list[Place] = []
        for name in wanted:
            for fixture, places in offered:
                if self.names[fixture] == name:
                    found += places
                    wanted += [other for other in _requests(fixture) if other not in wanted]
                    if name not in _requests(fixture):  # or else it builds on the next
                        break
        return found

    def _offered(self, home: Scope) -> Iterator[tuple[Part, list[Place]]]:
        """The fixtures in reach, nearest first."""
        outline = self.outline
        conftests = outline.conftests_of(home.path)
        for scope in [*outline.ancestry(home), home.module, *conftests, *self.plugins]:
            for fixture in self.names:
                name = getattr(fixture.node, "name", "")
                places = outline.resolve(scope, (name,))
                if places[0].scope is scope and Place(fixture.scope, name) in places:
                    yield fixture, places


def _fixture_name(part: Part) -> str | None:
    for decorator in part.node.decorator_list if isinstance(part.node, Function) else []:
        if leading_chain(decorator)[-1:] == ("fixture",):
            words = [word for word in getattr(decorator, "keywords", []) if word.arg == "name"]
            return _texts(words[0])[0] if words else getattr(part.node, "name", "")
    return None


def _requests(part: Part) -> list[str]:
    node = part.node
    names = parameters(node.args) if isinstance(node, Function) else []
    for code in [node] if isinstance(node, Function) else part.code:
        for call in (inner for inner in ast.walk(code) if isinstance(inner, ast.Call)):
            if getattr(call.func, "attr", "") in ("usefixtures", "getfixturevalue"):
                names += _texts(call) or _texts(code)  # a computed name is likely a parameter
    return names


def _texts(node: ast.AST | None) -> list[str]:
    values = (getattr(inner, "value", None) for inner in (ast.walk(node) if node else []))
    return [value for value in values if isinstance(value, str)]
