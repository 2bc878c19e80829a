"""The audit's findings, as text."""

import textwrap
from collections import Counter
from collections.abc import Iterator

from grader.commands.audit.run import Finding

WANTED = {
    "reference": "Reference at full marks",
    "template": "Template at zero",
    "right": "Right answers at full marks",
    "wrong": "Wrong answers charged in their own task only",
    "nonsense": "Nonsense answers at zero",
}


def is_excused(finding: Finding) -> bool:
    return finding.problem == "survives" and finding.case.excuse is not None


def problems(findings: list[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.problem and not is_excused(finding)]


def summary(findings: list[Finding], show_equivalent: bool) -> Iterator[str]:
    findings = sorted(findings, key=lambda finding: (finding.case.kind, finding.case.name))
    excused = list(filter(is_excused, findings))
    for case, *_ in excused if show_equivalent else []:
        yield f"EQUIVALENT {case.name}\n    {case.excuse}\n"
    for case, problem, _ in problems(findings):
        if problem == "survives":
            yield f"SURVIVOR {case.name}\n"
        else:
            seed = f" (other seed {case.seed.rpartition(' ')[2]})" if case.seed else ""
            yield f"PROBLEM {case.name}{seed}\n{textwrap.indent(problem or '', '    ')}\n"

    def tally(title: str, group: list[Finding]) -> Iterator[str]:
        if group:
            yield f"{title}: {len(group) - len(problems(group))} of {len(group)}"

    usual = [finding for finding in findings if not finding.case.seed]
    for kind, title in WANTED.items():
        yield from tally(title, [finding for finding in usual if finding.case.kind == kind])
    if wrong := [
        (f.mistake, f.case.entry.mistake) for f in usual if f.case.kind == "wrong" and f.case.entry
    ]:
        names = Counter(named == label for named, label in wrong if named)
        yield f"Mistakes named: {names[True]} of {len(wrong)} rightly, {names[False]} wrongly"
    if mutants := [finding for finding in findings if finding.case.kind == "mutant"]:
        caught = sum(not finding.problem for finding in mutants)
        yield (
            f"Mutants caught: {caught} of {len(mutants)}; "
            f"{len(excused)} are equivalent, {len(problems(mutants))} survive"
        )
    others = [finding for finding in findings if finding.case.seed]
    yield from tally(f"Same verdicts on {len({f.case.seed for f in others})} other seeds", others)
