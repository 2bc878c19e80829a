"""Words for what can go wrong while student code runs."""

import re
import signal
from collections.abc import Mapping, Sequence
from typing import Any

from grader.errors import Blocked, Failure, Raised, Stopped
from grader.sandbox.runner import Ending
from grader.worker.wire import CONNECTION_LOST

Frame = tuple[str, int, str]  # path in the upload, line, function

# A pattern for "Type: message", and what to do about it. The first match is used.
REMOVED = [
    (
        r"ndim > 0 to a scalar|only 0-dimensional arrays",
        "NumPy no longer treats an array of one entry as a number. Take the number out with "
        ".item(), as in: total[i] = value.item()\nNumPy before 2.4 lets this pass, but the checks "
        "treat every version alike.",
    ),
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
    (r"^RecursionError", "The recursion never ends."),
    (r"^MemoryError", "Your code ran out of memory. Look for a huge array or an endless loop."),
    (r"^BlockingIOError|can't start new thread", "Your code starts too many processes or threads."),
    (r"File too large|Too many open files", "Your code writes too much, or opens too many files."),
    (r"^PermissionError", "Graded code can use only the files in its own folder, and no network."),
    (r"^ModuleNotFoundError", "Upload your own modules too. NumPy, SciPy, scikit-learn and "
        "matplotlib are installed."),
    (r"(required positional|unexpected keyword|positional) argument",
        "Keep the names and parameters that the template has."),
]  # fmt: skip
EXCEEDED = {
    "memory": "Your code used too much memory. Look for a huge array or an endless loop.",
    "processes": "Your code started too many processes.",
    "files": "Your code wrote too many files, or too large ones.",
}


def raised(
    name: str, text: str, frames: Sequence[Any], unset: list[str], files: Mapping[str, bytes]
) -> Failure:
    frames = [frame for frame in frames[:6] if is_frame(frame, files)]
    unset = [attribute for attribute in unset if isinstance(attribute, str)]
    if name == "NotImplementedError" and frames:
        called, stub = frames[0][2][:100], frames[-1][2][:100]
        if called == stub:
            return Blocked("unwritten", f"{stub} is not written yet.")
        return Blocked("waiting", f"{called} calls {stub}, which is not written yet.")
    if name == "TookTooLong":
        return Stopped("timeout", too_long("its time limit") + quote(frames, files))
    summary = f"{name[:100]}: {text[:600]}".removesuffix(": ")
    message = f"Your code raised {summary}{quote(frames, files)}"
    replacement = _advice(REMOVED, summary)
    message += replacement or _advice(ADVICE, summary)
    kind = f"{name[:100]} {frames[-1][:2] if frames else ''}"
    failure = Raised(kind, message, frames[0][1] if frames else 0, unset)
    if replacement or "was removed in" in text:  # NumPy names most replacements itself
        failure.mistake = "removed-feature"
    return failure


def _advice(table: list[tuple[str, str]], summary: str) -> str:
    matches = ((re.search(pattern, summary), advice) for pattern, advice in table)
    return next(("\n" + found.expand(advice) for found, advice in matches if found), "")


def stopped(reason: str, ending: Ending, limit: str, files: Mapping[str, bytes]) -> Stopped:
    if ending.exceeded in EXCEEDED:
        reason, message = ending.exceeded, EXCEEDED[ending.exceeded]
    elif reason == "timeout":
        message = too_long(limit)
    elif reason == "garbled" or ending.status in (None, CONNECTION_LOST):
        message = "Your code closed or wrote to file descriptors that the grader needs."
    elif ending.status is not None and ending.status >= 0:
        message = f"Your code made Python exit (status {ending.status}). Return a value instead."
    elif ending.status == -9:
        message = "Your code killed its own process, or closed its file descriptors."
    else:
        message = f"Your code crashed Python: {signal.strsignal(-(ending.status or 0))}."
    return Stopped(reason, message + quote(_logged_frames(ending.crash_log, files), files))


def too_long(limit: str) -> str:
    return f"Your code timed out: it ran past {limit}. Look for an endless loop or a long wait."


def is_frame(frame: Any, files: Mapping[str, bytes]) -> bool:
    match frame:
        case (str(path), int(line), str()):
            return path in files and 0 <= line < 10**7
    return False


def quote(frames: Sequence[Frame], files: Mapping[str, bytes]) -> str:
    text = ""
    for path, line, function in dict.fromkeys((*frame,) for frame in frames):
        inside = "" if function == "<module>" else f", in {function[:100]}"
        text += f"\n  {path}, line {line}{inside}"
        for source in files[path].splitlines()[max(line, 1) - 1 : line]:
            text += "\n    " + source.decode("utf-8-sig", "replace").strip()[:200]
    return text


def _logged_frames(log: str, files: Mapping[str, bytes]) -> list[Frame]:
    """The student's innermost frames in what faulthandler wrote."""
    by_escaped = {ascii(path)[1:-1]: path for path in files}
    entries = re.findall(r'^  File ".*?grader-\w+.(.*)", line (\d{1,7}) in (\S+)$', log, re.M)
    frames = [(by_escaped[path], int(n), name) for path, n, name in entries if path in by_escaped]
    return frames[:3][::-1]
