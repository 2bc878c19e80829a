"""Reads the tuned values from the labelled lines of a student's README."""

import re

from grader.errors import Failure

SPELLINGS = {"C": "c", "sigma": "sigma|σ", "accuracy": "accuracy"}
# Words may follow the number. Anything else could change its meaning, as in 0,3 or 10^2 or 3 or 6.
VALUE = re.compile(
    r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?) *(%|percent)?[.,;]?(?: +(?:\(.*|[a-z]\D*))?", re.I
)
SMALLEST, LARGEST = 1e-9, 1e9


def tuned_value(readme: str, name: str) -> float:
    """The number after "Tuned NAME:". An accuracy is returned as a share of 1."""
    label = re.compile(rf"\W*tuned\s+(?:{SPELLINGS[name]})\s*[:=](.*)", re.I)
    lines = (re.sub(r"[*`\s]+", " ", line[:300]) for line in readme.splitlines())
    written = {found[1].strip() for found in map(label.match, lines) if found}
    if not written:
        raise Failure("readme", f"README has no line 'Tuned {name}:', or is not UTF-8 text.")
    values = {_number(text, name) for text in sorted(written) if text}
    if len(values) != 1:
        fault = "is given differing values" if values else "is left blank"
        raise Failure("readme", f"In README, 'Tuned {name}:' {fault}.")
    return values.pop()


def _number(text: str, name: str) -> float:
    if found := VALUE.fullmatch(text):
        value, percent = float(found[1]), bool(found[2])
        if name == "accuracy" and 0 <= value <= 100:
            return value / 100 if percent or value > 1 else value
        if name != "accuracy" and SMALLEST <= value <= LARGEST and not percent:
            return value
    wanted = "a share or a percentage" if name == "accuracy" else "one number from 1e-9 to 1e9"
    raise Failure(
        "readme",
        f"In README, 'Tuned {name}:' is followed by {text[:80]!r}. "
        f"Expected {wanted}, written like 0.5.",
    )
