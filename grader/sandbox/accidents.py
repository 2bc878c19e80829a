"""Words for what can go wrong while student code runs."""

import re
import signal
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from grader.boundary.wire import CONNECTION_LOST
from grader.errors import Blocked, Failure, Location, Raised, Stopped
from grader.sandbox.runner import Ending
from grader.submission import notebook
from grader.submission.choose import Code, module_name


class Frame(NamedTuple):
    location: Location
    function: str = "<module>"


class SkippedStatement(NamedTuple):
    why: str  # its exception, unless the text of that may not be shown
    names: tuple[str, ...]  # what it would have bound


# A pattern for "Type: message", and what to do about it. The first match is used.
REMOVED = [
    (r"name 'mat' ", "mat was removed from NumPy. Use np.asmatrix, or a plain array and @."),
    (r"asscalar", "np.asscalar(a) was removed from NumPy. Use a.item()."),
    (
        r"numpy' has no attribute '(float|int|bool|object|complex|str)'",
        r"np.\1 was removed from NumPy. Use plain \1.",
    ),
    (r"numpy' has no attribute 'math'", "np.math was removed from NumPy. Use: import math"),
    (r"numpy' has no attribute 'product'", "np.product was removed from NumPy. Use np.prod."),
    (r"numpy' has no attribute 'NAN'", "np.NAN was removed from NumPy. Use np.nan."),
    (r"numpy' has no attribute 'alen'", "np.alen was removed from NumPy. Use len."),
    (r"scipy' has no attribute '(exp|log|dot|array|zeros|ones|sqrt)'", r"Use np.\1 instead."),
    (r"sklearn\.(cross_validation|grid_search)", "It has become sklearn.model_selection."),
    (r"name 'xrange'", "xrange is Python 2. Use range."),
    (r"name 'raw_input'", "raw_input is Python 2, and nobody can type an answer here. Remove it."),
    (r"name 'long'", "long is Python 2. Use int."),
    (r"name '(unicode|basestring)'", r"\1 is Python 2. Use str."),
    (r"name 'reduce'", "reduce is no longer built in. Use functools.reduce."),
    (r"attribute 'iter(items|keys|values)'", r"iter\1() is Python 2. Use \1()."),
    (r"attribute 'has_key'", "d.has_key(k) is Python 2. Use: k in d"),
    (r"call to 'print'", "print x is Python 2. Use print(x)."),
]
ADVICE = [
    (r"^TabError", "Indent with spaces only: Python 3 does not allow a mix with tabs."),
    (r"codec can't decode|null bytes|Non-UTF-8", "Save the file as UTF-8."),
    (r"^EOFError|reading from stdin", "Your code waits for input(), but nobody can type here."),
    (r"^SystemExit", "Your code calls exit(). Return a value instead."),
    (r"^RecursionError", "Look for a function that calls itself without end."),
    (r"only (length-1|size-1|0-dimensional) arrays can be converted|element with a sequence.$",
        "An array is used where one number is needed. If it has one entry, take that out with "
        ".item(). The functions of math take one number; those of NumPy take arrays."),
    (r"truth value of an array", "A condition needs one True or False, but an array gives one for "
        "each entry. Use `is None`, .any() or .all()."),
    (r"^MemoryError", "Your code ran out of memory. Look for a huge array or an endless loop."),
    (r"^BlockingIOError|can't start new thread", "Your code starts too many processes or threads."),
    (r"File too large|Too many open files", "Your code writes too much, or opens too many files."),
    (r"^PermissionError", "Graded code can use only the files in its own folder, and no network."),
    (r"^ModuleNotFoundError", "Upload your own modules too. NumPy, SciPy, scikit-learn and "
        "matplotlib are installed."),
]  # fmt: skip
# Only for a call that the check makes: the student's own calls are no fault of a signature.
SIGNATURES = [
    (r"(positional|keyword) argument", "Keep the names and parameters that the template has.")
]
EXCEEDED = {
    "memory": "Your code used too much memory. Look for a huge array or an endless loop.",
    "processes": "Your code started too many processes.",
    "files": "Your code wrote too many files, or too large ones.",
}


def from_exception(
    error: BaseException,
    raw_frames: Sequence[Any],
    unset: Sequence[Any],
    code: Code,
    skipped: Mapping[Location, SkippedStatement],
) -> Failure:
    """The frames are the student's. Without any, the check itself raised the exception."""
    frames = _frames(raw_frames, code)
    name = "MemoryError" if isinstance(error, MemoryError) else type(error).__name__[:100]
    summary = f"{name}: {_text_of(error)}".removesuffix(": ")
    cause = _skipped_cause(error, skipped, code)
    if not frames:
        return _from_the_check(error, summary, cause, code)
    place = frames[-1].location
    if name == "NotImplementedError":
        called, stub = frames[0].function, frames[-1].function
        if called == stub:
            return Blocked("unwritten", f"{stub} is not written yet.", None, place)
        return Blocked("waiting", f"{called} calls {stub}, which is not written yet.", None, place)
    if name == "TookTooLong":
        return Stopped("timeout", too_long("its time limit") + quote(frames, code), None, place)
    if name in ("MemoryError", "BlockingIOError"):
        return Stopped("memory", _advice(ADVICE, name).strip() + quote(frames, code), None, place)
    replacement = _replacement(summary, line_at(place, code))
    message = f"Your code raised {summary}{quote(frames, code)}"
    message += cause or replacement or _advice(ADVICE, summary)
    # NumPy names most replacements itself.
    mistake = "removed-feature" if replacement or "was removed in" in summary else None
    if frames[0].function == "<module>":
        message = f"{frames[0].location.file} cannot be imported. {message}"
        return Blocked("import", message, mistake, place)
    failure = Raised("raised", message, mistake, place)
    failure.name, failure.line = name, frames[0].location.line
    failure.unset = [attribute for attribute in unset if type(attribute) is str]
    return failure


def _from_the_check(error: BaseException, summary: str, cause: str, code: Code) -> Failure:
    """The reference passes the check, so the exception is about what the student's code gave."""
    text = _text_of(error, 3000)
    notes = [
        re.sub(r" *\w+=<module .*\n", "", note)  # Hypothesis lists fixtures among the inputs
        for note in getattr(error, "__notes__", [])
        if type(note) is str
    ]
    if isinstance(error, AssertionError) or type(error).__name__ == "Failed":
        text = _without_noise(text)
        return Failure("assertion", "\n".join([text or "The result is not as required.", *notes]))
    absent = re.search(r"module '(\S+)' has no attribute '(\w+)'", text)
    if absent and isinstance(error, AttributeError):
        return _undefined(_file_of(absent[1], code), absent[2], cause, code)
    absent = re.search(r"cannot import name '(\w+)' from '(\S+)'", text)
    if absent and isinstance(error, ImportError):
        return _undefined(_file_of(absent[2], code), absent[1], cause, code)
    if isinstance(error, FileNotFoundError):
        name = PurePath(str(error.filename or text.removesuffix(" not found."))).name[:100]
        message = f"{name} is missing: it was not handed in, and your code did not write it."
        return Failure("undefined", message)
    if "NoneType" in text:
        return Failure("nothing", f"The check got None, where it needs a value.\n{summary}")
    absent = re.search(r"'(\w+)' object has no attribute '(\w+)'", text)
    if absent and "__trace__" in vars(error):
        return _undefined(f"Your class {absent[1]}", absent[2], cause, code)
    message = f"The check could not use what your code gave it.\n{summary}"
    return Failure("type", "\n".join([message + _advice(SIGNATURES, summary), *notes]))


def _without_noise(assertion: str) -> str:
    """pytest spells out each part of an assertion, down to functions and their addresses."""
    text = re.sub(r"(?m)^ *\+ +\w+ <(function|module|class|bound|built).*\n?", "", assertion)
    text = re.sub(r"(?m)^ *Use -v to get more diff.*\n?|, use '-vv' to show", "", text)
    text = re.sub(r"(?<=[,:])\\n *", " ", text)  # pytest escapes the line ends within an array
    text = re.sub(r"(?m)^assert np\.False_$\n?", "", text)
    text = re.sub(
        r"<(?:function|built-in \w+|bound method) ([\w.]+)[^\n]*? at 0x\w+>>?", r"\1", text
    )
    return re.sub(r" at 0x[0-9a-fA-F]+", "", text).strip()


def _file_of(module: str, code: Code) -> str:
    paths = (path for file, path in code.chosen.items() if module_name(file) == module)
    return next(paths, f"{module}.py")


def _undefined(owner: str, name: str, cause: str, code: Code) -> Failure:
    message = f"{owner} defines no {name}."
    if not cause and (place := _misplaced(name, code)):
        message += " This one is indented so that it stands somewhere else."
        return Failure("undefined", message + quote([Frame(place)], code), None, place)
    return Failure("undefined", message + (cause or " Keep the template's names."))


def _misplaced(name: str, code: Code) -> Location | None:
    """A method at the margin, or a definition that is indented further than the one before it."""
    for path in code.chosen.values():
        above = ""
        lines = re.split(r"\r\n?|\n", notebook.code_text(code.files[path]))
        for number, line in enumerate(lines, start=1):
            if definition := re.match(r"(\s*)def (\w+)\((self)?", line):
                indent, is_method = definition[1], bool(definition[3])
                is_first_method = is_method and not above
                is_too_deep = len(indent) > len(above) and not is_first_method
                if definition[2] == name and (is_too_deep or (is_method and not indent)):
                    return located(_place_of(path, number, code), code)
                above = indent
    return None


def _text_of(error: BaseException, length: int = 600) -> str:
    try:
        text = str(error.msg if isinstance(error, SyntaxError) else error)
    except Exception:
        return "(its message cannot be printed)"
    return re.sub(r"[^\s'\"(]{0,200}/grader-\w+/(work/)?", "", text[:length])


def _skipped_cause(
    error: BaseException, skipped: Mapping[Location, SkippedStatement], code: Code
) -> str:
    """A name is missing because the statement that binds it was skipped."""
    if isinstance(error, NameError | AttributeError | ImportError):
        named = re.findall(r"'(\w+)'", _text_of(error))
        for location, statement in skipped.items():
            if any(name in statement.names for name in named):
                return f"\n{skipped_remark(location, statement, code)}"
    return ""


def skipped_remark(location: Location, statement: SkippedStatement, code: Code) -> str:
    why = statement.why or "an exception"
    place = quote([Frame(location)], code)
    advice = _replacement(why, line_at(location, code))
    if location.cell and why.startswith("SyntaxError"):
        return f"This cell is not valid Python, so it was left out.{place}{advice}"
    return f"This statement was skipped, since it raised {why}{place}{advice}"


def forbidden(routine: str, location: Location | None, code: Code) -> Blocked:
    public_name = re.sub(r"\._\w+(?=\.)", "", routine[:100])
    message = f"This task must be your own work, but your code calls {public_name}."
    message += quote([Frame(location)] if location else [], code)
    return Blocked("forbidden", message, "forbidden-helper", location)


def _replacement(summary: str, line: str) -> str:
    """An unknown name that is not called is more likely a variable of the student's own."""
    unknown = re.match(r"NameError: name '(mat|long|reduce)'", summary)
    return "" if unknown and f"{unknown[1]}(" not in line else _advice(REMOVED, summary)


def _advice(table: list[tuple[str, str]], summary: str) -> str:
    matches = ((re.search(pattern, summary), advice) for pattern, advice in table)
    return next(("\n" + found.expand(advice) for found, advice in matches if found), "")


def stopped(reason: str, ending: Ending, limit: str, code: Code) -> Stopped:
    """No text in the message is made by student code, so it may always be shown."""
    kind = "crashed"
    if ending.exceeded in EXCEEDED:
        kind, message = "memory", EXCEEDED[ending.exceeded]
    elif reason == "timeout":
        kind, message = "timeout", too_long(limit)
    elif reason == "too large":
        message = "Your code gave a result that is far too large, or nested too deeply."
    elif reason in ("unsendable", "ended"):
        message = "A value could not be passed between your code and the check."
    elif reason == "garbled" or ending.status is None or ending.status == CONNECTION_LOST:
        message = "Your code closed or wrote to file descriptors that the grader needs."
    elif ending.status >= 0:
        message = f"Your code made Python exit (status {ending.status}). Return a value instead."
    elif ending.status == -9:
        message = "Your code killed its own process, or closed its file descriptors."
    else:
        message = f"Your code crashed Python: {signal.strsignal(-ending.status)}."
    frames = _logged_frames(ending.crash_log, code)
    place = frames[-1].location if frames else None
    return Stopped(kind, message + quote(frames, code), None, place)


def too_long(limit: str) -> str:
    return f"Your code timed out: it ran past {limit}. Look for an endless loop or a long wait."


def located(place: Any, code: Code) -> Location | None:
    """The place that the worker names, if it is one in the student's files."""
    match place:
        case (str(path), int(line), int() | None as cell) if path in code.files:
            if 0 <= line < 10**7 and 0 <= (cell or 0) < 10**5:
                return Location(path, line, cell)
    return None


def _frames(raw: Sequence[Any], code: Code) -> list[Frame]:
    """A function's name is believed only if it is in the file: it could spell out a secret."""
    frames = []
    for frame in raw[:6]:
        match frame:
            case (place, str(function)) if location := located(place, code):
                is_real = function.isidentifier() and function.encode() in code.files[location.file]
                is_known = is_real or function in ("<module>", "<lambda>", "<listcomp>")
                frames.append(Frame(location, function[:100] if is_known else "a function"))
    return frames


def quote(frames: Sequence[Frame], code: Code) -> str:
    text = ""
    for location, function in dict.fromkeys(frames):
        cell = f", cell {location.cell}" if location.cell else ""
        inside = "" if function == "<module>" else f", in {function}"
        text += f"\n  {location.file}{cell}, line {location.line}{inside}"
        if line := line_at(location, code).strip():
            text += f"\n    {line[:200]}"
    return text


def line_at(location: Location, code: Code) -> str:
    text = notebook.code_text(code.files[location.file])
    line = notebook.line_in_listing(text, location) if location.cell else location.line
    return "".join(re.split(r"\r\n?|\n", text)[max(line, 1) - 1 : line])


def _logged_frames(log: str, code: Code) -> list[Frame]:
    """The student's innermost frames in what faulthandler wrote, with paths as in the upload."""
    by_escaped = {ascii(path)[1:-1]: path for path in code.files}
    entries = re.findall(r'^  File "(.*)", line (\d{1,7}) in (\S+)$', log, re.M)
    raw = [
        (_place_of(by_escaped[path], int(line), code), name)
        for path, line, name in entries
        if path in by_escaped
    ]
    return _frames(raw[:3][::-1], code)


def _place_of(path: str, line: int, code: Code) -> Location:
    content = code.files[path]
    if notebook.is_notebook(content):
        return notebook.locate(path, notebook.code_text(content), line)
    return Location(path, line)
