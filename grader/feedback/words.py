"""Puts what is known about a verdict into the paragraphs that a student reads."""

import textwrap

from grader.checks.compare import Mismatch
from grader.checks.difference import also_accepted
from grader.errors import Failure, Location
from grader.feedback.investigate import Findings
from grader.marking.judge import Verdict
from grader.sandbox import accidents
from grader.submission.choose import Code
from grader.worker.literals import IMPORTS

LONG_SNIPPET = 500  # characters; a longer one goes to the end, out of the way
PRINTED_LINES, PRINTED_CHARACTERS = 12, 1000
LAYOUTS = {
    "flat": "a 1-D array",
    "column": "a column",
    "column_matrix": "a column np.matrix",
    "asarray": "a plain array",
    "asmatrix": "an np.matrix",
}


def in_full(verdict: Verdict, failure: Failure, found: Findings, located: str) -> str:
    check, shown = verdict.check, found.shown
    where = "Python" if _uses_a_script(found.snippet) else "a new cell of your notebook"
    snippet = f"It fails on this input, which you can paste into {where}:\n\n{found.snippet}"
    is_long = len(found.snippet) > LONG_SNIPPET
    parts = [
        f"Checked: {' '.join(check.description.split())}" if check.task else "",
        inherited(verdict.broken, bool(verdict.conditions.stand_ins)) if verdict.broken else "",
        located,
        f"Likely mistake: {found.diagnosis.hint}" if found.diagnosis else "",
        snippet if found.snippet and not is_long else "",
        str(failure),
        also_accepted(found.readings) if found.readings else "",
        *(dict.fromkeys(shown.remarks) if shown else ()),
        _printed(shown.printed) if shown else "",
        f"{snippet}\n\nThat prints what your code gives." if is_long else "",
    ]
    return "\n\n".join(filter(None, parts))


def gist(failure: Failure) -> str:
    """One sentence of the failure's message."""
    if isinstance(failure, Mismatch):
        return "Its values are not right."
    return str(failure).partition("\n")[0]


def on_a_pass(verdict: Verdict) -> str:
    remarks = [remark for trial in verdict.runs[0] for remark in trial.remarks]
    if verdict.conditions.stand_ins and verdict.broken and verdict.check.is_values:
        names = _listed(verdict.broken)
        remarks += [f"Passed with a correct {names} in place of yours: a mistake costs once."]
    if verdict.check.is_values:
        remarks.append(_on_the_layout(verdict))
    if not (verdict.check.task or verdict.trial.is_secret):
        remarks.insert(0, verdict.trial.printed)
    return "\n".join(filter(None, dict.fromkeys(remarks)))


def inherited(broken: list[str], aided: bool) -> str:
    names = _listed(broken)
    if aided:
        return (
            f"Mend {names} first. This check also fails with a correct {names} in place of "
            "yours. The rest of this message is about that run."
        )
    fail, them = ("fail", "those") if len(broken) > 1 else ("fails", "that")
    return (
        f"This task builds on {names}, which {fail} too: mend {them} first. When you are graded, "
        "a mistake there is charged only once."
    )


def quoted(location: Location, code: Code) -> str:
    return accidents.quote([accidents.Frame(location)], code)


def _uses_a_script(snippet: str) -> bool:
    """A notebook cannot be imported, so its snippet imports only libraries."""
    return any(
        line.startswith("import ") and line.split()[1] + "." in snippet.replace(line, "")
        for line in snippet.splitlines()
        if line not in IMPORTS.values()
    )


def _printed(text: str) -> str:
    end = "\n".join(text.rstrip()[-PRINTED_CHARACTERS:].splitlines()[-PRINTED_LINES:])
    heading = "Printed:" if end == text.rstrip() else "The end of what was printed:"
    return f"{heading}\n{textwrap.indent(end, '    ')}" if end else ""


def _on_the_layout(verdict: Verdict) -> str:
    """The first of each alternative is the one that the handout's examples use."""
    others = [
        f"{name.removesuffix('_as')} as {LAYOUTS[value.__name__]}"
        for name, value in verdict.trial.form.items()
        if getattr(value, "__name__", "") in LAYOUTS
        if value is not verdict.check.alternatives[name][0]
    ]
    if not others:
        return ""
    return f"Passed with {_listed(others)}, which is allowed. Call your code in the same way."


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
