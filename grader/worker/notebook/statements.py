"""A notebook as a list of top-level statements, each of which can be run alone."""

import ast
import dis
import re
from collections.abc import Iterator
from functools import cached_property
from types import CodeType

from grader.worker.rewriting import MAX_GUARD_DEPTH, guarded, is_future, one_import_each

RUNS_PROGRAM = re.compile(r"\b(system|popen|Popen|run|call|check_call|check_output|main)$")
FETCHES = re.compile(r"\b(pip3?|conda|apt|wget|curl|gdown|kaggle|git)\b")
DOWNLOADS = re.compile(r"\b(urlretrieve|(nltk|gdown|wget|files)\.download)$")


class Statement:
    def __init__(self, node: ast.stmt, futures: list[ast.stmt], filename: str) -> None:
        self.node, self._futures, self._filename = node, futures, filename

    @cached_property
    def code(self) -> CodeType:
        # What follows an error within a statement does not run, except in a class's body.
        depth = 1 if isinstance(self.node, ast.ClassDef) else MAX_GUARD_DEPTH
        try:
            return self._compile(guarded([self.node], depth))
        except SyntaxError as error:  # such as a `return` outside any function
            (raising,) = ast.parse(f"raise SyntaxError({error.msg!r})").body
            ast.increment_lineno(raising, self.node.lineno - 1)
            return self._compile(guarded([raising]))

    @cached_property
    def late_reads(self) -> set[str]:
        """The global names that the functions in this statement use when they are called."""
        names = set()
        for code in _code_within(self.code):
            for step in dis.get_instructions(code):
                if step.opname in ("LOAD_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME"):
                    names.add(step.argval)
        if isinstance(self.node, ast.ClassDef | ast.FunctionDef) and self.node.name != "_":
            names.add(self.node.name)  # pickle looks it up
        return names | self.names_in_strings

    @cached_property
    def names_in_strings(self) -> set[str]:
        """As in pandas' `query("x > @limit")` and in formulas such as `"y ~ scale(x)"`."""
        names = set()
        for node in ast.walk(self.node):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                pattern = r"(\w+)\(" if "~" in node.value else r"@(\w+)"
                names.update(re.findall(pattern, node.value))
        return names

    def _compile(self, body: list[ast.stmt]) -> CodeType:
        module = ast.Module([*self._futures, *body], [])
        return compile(module, self._filename, "exec", dont_inherit=True)


def statements(tree: ast.Module, filename: str) -> list[Statement]:
    found, futures = [], []
    for node in ast.walk(tree):
        _adapt(node)
    for node in _flattened(tree.body):
        if is_future(node):
            futures.append(node)
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            found.append(Statement(node, list(futures), filename))
    return found


def _adapt(node: ast.AST) -> None:
    """A notebook is the main program. It may not install or download anything."""
    match node:
        case ast.Compare(left=ast.Name(id="__name__")):
            node.left = ast.copy_location(ast.Constant("__main__"), node)
        case ast.Expr(value=ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) as call):
            if name in ("download", "urlretrieve") or RUNS_PROGRAM.match(name):
                words = (part.value for part in ast.walk(call) if isinstance(part, ast.Constant))
                command = f"{ast.unparse(call.func)} {' '.join(map(str, words))}"
                runs_fetcher = RUNS_PROGRAM.match(name) and FETCHES.search(command)
                if runs_fetcher or DOWNLOADS.search(ast.unparse(call.func)):
                    node.value = ast.copy_location(ast.Constant(None), call)


def _flattened(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in one_import_each(body):
        if isinstance(node, ast.If) and ast.unparse(node.test) == "'__main__' == '__main__'":
            yield from _flattened(node.body)
        else:
            yield node


def _code_within(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _code_within(constant)
