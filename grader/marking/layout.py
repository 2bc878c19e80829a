"""Reads how a suite is laid out, and how its run_tests.py would have found its tests."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any, NoReturn

from msgspec import Struct

from grader.assignment.folders import Assignment, paths_in
from grader.assignment.settings import VISIBILITIES, Visibility
from grader.assignment.source import Import, Source, bound_name, module_name
from grader.errors import UsageError
from grader.marking.doctests import Doctest, find_doctests

PATTERNS = ("test*.py", "*_test.py")  # unittest's and pytest's
WEIGHT = re.compile(r"^[ \t]*@(\w+\.)*(weight|partial_credit|leaderboard)\(", re.MULTILINE)
LIBRARIES = {*sys.stdlib_module_names, "numpy", "scipy", "sklearn", "pandas", "torch"}
LIBRARY_BAN = re.compile(
    r"sys\.modules\['(\w+)[\w.]*'\] = None$|assert '(\w+)[\w.]*' not in sys\.modules"
    r"|self\.assert(?:NotIn\(|False\()'(\w+)[\w.]*'(?:,| in) sys\.modules"
)
MEASURING = """
    tracemalloc.start sys.settrace sys.setprofile gc.get_objects resource.getrusage os.times
    cProfile.Profile cProfile.run cProfile.runctx profile.Profile trace.Trace coverage.Coverage
    memory_profiler.memory_usage
""".split()  # noqa: SIM905
UNSAFE_YAML = re.compile(r"yaml\.(unsafe_load|load\w*\(.*[=. ]C?(Unsafe)?Loader\)$)")
FILE_WORDS = re.compile(
    r"\b(os|pathlib|glob|shutil|subprocess|tempfile|tmp_?(path|dir)\w*|handed_in|setrecursionlimit)\b|\bopen\(|/autograder"
)


class Layout(Struct, kw_only=True):
    files: list[str]  # all that the suite holds, but for its settings and copies of graded files
    folders: list[str]
    modules: dict[str, str]  # the files with checks, and the names that unittest gives them
    import_from: list[str]  # the suite's folders that are on sys.path
    copy_in_tests: bool = False  # it names tests/, but only the inside of that folder was copied
    lies_in_tests: bool = False  # and its modules look for files in the folder above them
    mentions_files: bool = False
    mentions_mock: bool = False
    has_runner: bool = False
    longest_timeout: float = 0  # in seconds, of those that it sets itself
    imports: list[str] = []  # by top-level name
    assigned: list[str] = []  # attributes of modules that it assigns to, such as "time.sleep"
    doctests: list[Doctest] = []
    visibility: Visibility = "visible"  # of a check that states none


def read_layout(assignment: Assignment) -> Layout:
    """Raises UsageError, with a line, for what would give other scores than the suite's runner."""
    folder, graded = assignment.checks, assignment.settings.files
    files = [file for file in paths_in(folder) if file not in [*graded, "assignment.toml"]]
    reference = [source for file, source in assignment.code.items() if file in graded]
    folders = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_dir()]
    sources = [Source(folder, file) for file in files if file.endswith(".py")]
    runners = [source for source in sources if any(_calls(source, "JSONTestRunner"))]
    modules, import_from = _discovered(runners, sources, folder)
    if modules:
        modules = {source.file: source.module for source in _named_by(runners, sources)} | modules
    else:
        modules, import_from = _by_convention(runners, sources)
    for source in sources:
        _refuse_load_tests(source)
        _refuse_silent_faults(source)
        _refuse_measuring(source)

    text = "\n".join(source.text for source in sources)
    is_inside = not any(file.startswith("tests/") for file in files)
    lies_in_tests = is_inside and not runners and _looks_above_itself(text)
    return Layout(
        files=files,
        folders=[f for f in folders if not re.search(r"(^|/)(\.|__pycache__)", f)],
        modules=dict(sorted(modules.items(), key=lambda pair: pair[0].split("/"))),
        import_from=list(dict.fromkeys([*import_from, "."])),
        copy_in_tests=lies_in_tests or (is_inside and bool(re.search(r"""["'/]tests\b""", text))),
        lies_in_tests=lies_in_tests,
        mentions_files=bool(FILE_WORDS.search(text)),
        mentions_mock="mock" in text,
        has_runner=bool(runners),
        longest_timeout=max((s for source in sources for s in _timeouts(source)), default=0),
        imports=sorted({name.partition(".")[0] for source in sources for name in source.imports}),
        assigned=sorted({name for source in sources for name in _assigned(source, reference)}),
        doctests=find_doctests(assignment),
        visibility=_visibility(runners),
    )


def _discovered(
    runners: list[Source], sources: list[Source], folder: Path
) -> tuple[dict[str, str], list[str]]:
    """What the runner's calls of `discover` find, and the folders that they put on sys.path."""
    modules, tops = {}, []
    for runner in runners:
        for call in _calls(runner, "discover"):
            start = _folder_named(runner, _argument(call, 0, "start_dir"))
            given = _argument(call, 2, "top_level_dir")
            top = _folder_named(runner, given) if given else start
            pattern = "".join(_texts(runner, _argument(call, 1, "pattern"))) or PATTERNS[0]
            tops.append(top)
            for source in sources:
                path = PurePosixPath(source.file)
                if not (path.is_relative_to(start) and fnmatch(path.name, pattern)):
                    continue
                packages = path.relative_to(start).parents[:-1]
                is_reached = all((folder / start / p / "__init__.py").exists() for p in packages)
                if is_reached and (source not in runners or WEIGHT.search(source.text)):
                    modules[source.file] = module_name(str(path.relative_to(top)))
    return modules, tops


def _by_convention(
    runners: list[Source], sources: list[Source]
) -> tuple[dict[str, str], list[str]]:
    """The files that are named like tests or, if the runner names some, those."""
    named = _named_by(runners, sources)
    found = named or [s for s in sources if any(fnmatch(s.path.name, p) for p in PATTERNS)]
    for source in sources:
        weight = WEIGHT.search(source.text)
        if weight and source not in found and not named and not _is_imported(source, sources):
            line = source.text.count("\n", 0, weight.start()) + 1
            _refuse(source, line, "this check would never run. Name its file test_SOMETHING.py.")
    for runner in runners:
        _refuse_selection(runner, found)

    modules, tops = {}, []
    for source in found:
        top = PurePosixPath(source.file).parent.as_posix()
        if any(isinstance(node, ast.ImportFrom) and node.level for node in source.statements):
            modules[source.file] = source.module if top != "." else f"tests.{source.module}"
        elif named or [other.path.name for other in found].count(source.path.name) > 1:
            modules[source.file] = source.module
        else:
            modules[source.file] = source.path.stem
        tops.append(top)
    return modules, tops


def _named_by(runners: list[Source], sources: list[Source]) -> list[Source]:
    """The files with tests that a runner imports, names in quotes, or is."""
    names = {name for runner in runners for name in runner.imports}
    for runner in runners:
        loads = _calls(runner, "loadTestsFromName", "loadTestsFromNames", "import_module")
        names.update(text for call in loads for text in _texts(runner, call.args))
    parts = {part for name in names for part in name.split(".")}
    has_tests = (source for source in sources if re.search(r"\sdef test", source.text))
    return [source for source in has_tests if source in runners or source.path.stem in parts]


def _is_imported(source: Source, sources: list[Source]) -> bool:
    return any(source.path.stem in name.split(".") for other in sources for name in other.imports)


def _refuse_selection(runner: Source, found: list[Source]) -> None:
    takes_all = _calls(runner, "loadTestsFromModule", "loadTestsFromName", "loadTestsFromNames")
    if any(takes_all) or not any(_calls(runner, "loadTestsFromTestCase", "makeSuite")):
        return
    used = {getattr(node, "id", None) or getattr(node, "attr", None) for node in runner.nodes()}
    for source in found:
        for node in source.statements:
            is_left_out = isinstance(node, ast.ClassDef) and node.name not in used
            if is_left_out and WEIGHT.search(ast.unparse(node)):
                advice = f"{runner.file} leaves this class out, but here it would run. Remove it."
                _refuse(source, node.lineno, advice)


def _refuse_load_tests(source: Source) -> None:
    for node in source.statements:
        if isinstance(node, ast.FunctionDef) and node.name == "load_tests":
            advice = "load_tests would not be called. Remove it: every test and doctest is found."
            _refuse(source, node.lineno, advice)


def _refuse_silent_faults(source: Source) -> None:
    """These would run without an error, but give another score or run an upload."""
    if not any(word in source.text for word in ("sys.modules", "_metadata", "yaml")):
        return
    for node in source.nodes():
        if not isinstance(node, ast.Assign | ast.Assert | ast.Call | ast.Constant):
            continue
        code = ast.unparse(node)
        if isinstance(node, ast.Constant) and code.endswith("submission_metadata.json'"):
            advice = "checks do not get the metadata. assignment.toml has [late] and [attempts]."
            _refuse(source, node.lineno, advice)
        if isinstance(node, ast.Call) and UNSAFE_YAML.match(code):
            _refuse(source, node.lineno, "this can run a submission's code. Use yaml.safe_load.")
        if (ban := LIBRARY_BAN.match(code)) and ban[ban.lastindex or 0] in LIBRARIES:
            advice = (
                "student code has a sys.modules of its own. Use 'forbidden' in assignment.toml."
            )
            _refuse(source, node.lineno, advice)


def _refuse_measuring(source: Source) -> None:
    """These would measure the check alone, so wrong code would pass."""
    for call in _calls(source, *(name.rpartition(".")[2] for name in MEASURING)):
        called = ast.unparse(call.func)
        if _full_name(called, source) in MEASURING:
            advice = f"{called} cannot see student code. Use time.process_time or as_fast_as."
            _refuse(source, call.lineno, advice)


def _visibility(runners: list[Source]) -> Visibility:
    for runner in runners:
        for call in _calls(runner, "JSONTestRunner"):
            if _argument(call, 7, "post_processor"):
                advice = "a post_processor would not be called. Remove it; assignment.toml has "
                _refuse(runner, call.lineno, advice + "total_points, [late] and [attempts].")
            for visibility in VISIBILITIES:
                if visibility in _texts(runner, _argument(call, 5, "visibility")):
                    return visibility
    return "visible"


def _timeouts(source: Source) -> list[float]:
    names = ("timeout", "alarm", "join", "func_timeout", "func_set_timeout", "time_limit")
    calls = [call for call in _calls(source, *names) if "mark." not in ast.unparse(call)]
    given = [call.args[0] for call in calls if call.args]
    given += [n.value for n in source.nodes() if isinstance(n, ast.keyword) and n.arg == "timeout"]
    plain: list[ast.expr] = [node for node in given if isinstance(node, ast.Constant | ast.Name)]
    return [value for value in _literals(source, plain) if type(value) in (int, float)]


def _looks_above_itself(text: str) -> bool:
    """Whether paths take more steps up from `__file__` than the one to its own folder."""
    steps = re.findall(r"""dirname\(|\.parent\b|pardir|\.\.["'/]""", text)
    steps += 2 * re.findall(r"\.parents\[[1-9]", text)
    beside_source = re.findall(r"""\.\.["', /]+submission""", text)
    return 0 < text.count("__file__") < len(steps) - len(beside_source)


def _assigned(source: Source, reference: Iterable[Source]) -> Iterator[str]:
    """The full names of the attributes of imported things that the file assigns to."""
    targets = [
        ast.unparse(node)
        for node in source.nodes()
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    ]
    for call in _calls(source, "setattr"):
        match call:
            case ast.Call(ast.Name(), [owner, ast.Constant(str(name)), *_]):
                targets.append(f"{ast.unparse(owner)}.{name}")
    for target in filter(None, (_full_name(target, source) for target in targets)):
        module = next((m for m in reference if target.startswith(f"{m.module}.")), None)
        if not module:
            yield target
            continue
        inside = target.removeprefix(f"{module.module}.")
        if "." in inside and (library := _full_name(inside, module)):
            yield library  # as in `student.np.dot = ...`


def _full_name(dotted: str, source: Source) -> str | None:
    """Such as "numpy.dot" for "np.dot", by the file's imports."""
    first, *rest = dotted.split(".")
    if first == "self" or not re.fullmatch(r"[\w.]+", dotted):
        return None
    for node in source.nodes():
        for alias in node.names if isinstance(node, Import) else []:
            if first == bound_name(alias):
                package = [node.module or ""] if isinstance(node, ast.ImportFrom) else []
                return ".".join([*package, alias.name if alias.asname else first, *rest])
    return None


def _calls(source: Source, *names: str) -> Iterator[ast.Call]:
    if any(name in source.text for name in names):
        for node in source.nodes():
            if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in names:
                yield node


def _argument(call: ast.Call, position: int, name: str) -> list[ast.expr]:
    """The argument in a list, which is empty if it is not given."""
    given = call.args[position : position + 1] + [k.value for k in call.keywords if k.arg == name]
    return [node for node in given if ast.unparse(node) != "None"]


def _texts(source: Source, nodes: list[ast.expr]) -> list[str]:
    return [literal for literal in _literals(source, nodes) if isinstance(literal, str)]


def _literals(source: Source, nodes: list[ast.expr], depth: int = 3) -> list[Any]:
    """The literals that make up these expressions, and the variables that they use."""
    found: list[Any] = []
    for node in nodes:
        if isinstance(node, ast.Constant):
            found.append(node.value)
        elif isinstance(node, ast.Name) and depth:
            assignments = [other for other in source.nodes() if isinstance(other, ast.Assign)]
            values = [a.value for a in assignments if ast.unparse(a.targets[0]) == node.id]
            found += _literals(source, values[:1], depth - 1)
        else:
            parts = [part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr)]
            found += _literals(source, parts, depth)
    return found


def _folder_named(runner: Source, nodes: list[ast.expr]) -> str:
    path = "/".join(_texts(runner, nodes)).removeprefix("/autograder/source")
    return PurePosixPath(path.lstrip("/")).as_posix()


def _refuse(source: Source, line: int, reason: str) -> NoReturn:
    raise UsageError(f"{source.path}, line {line}: {reason}")
