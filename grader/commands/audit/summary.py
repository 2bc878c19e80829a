"""The audit's findings, as text."""

import textwrap
from collections import Counter
from collections.abc import Iterator

from grader.commands.audit.cases import Case
from grader.commands.audit.examine import SURVIVES, Finding
from grader.commands.audit.run import Audit, Findings

WANTED = {
    "reference": "Reference at full marks",
    "template": "Template at zero",
    "right": "Right answers at full marks",
    "wrong": "Wrong answers charged in their own task only",
    "nonsense": "Nonsense answers at zero",
    "broken": "Broken tasks that cost no other task",
}
WITHOUT_TASKS = {"wrong": "Wrong answers caught", "nonsense": "Nonsense answers caught"}


def problems(audit: Audit) -> Iterator[str]:
    for case, finding in _in_order(audit.findings):
        seed = f" (other seed {case.seed.rpartition(' ')[2]})" if case.seed else ""
        if finding.problem == SURVIVES:
            yield from [] if case.excuse else [f"SURVIVOR {case.name}\n"]
        elif text := finding.problem or finding.difference:
            yield f"PROBLEM {case.name}{seed}\n{textwrap.indent(text, '    ')}\n"
    for check in audit.idle:
        yield (
            f"NEVER FAILS {check.title} ({check.name}; {check.place})\n"
            "    Make it assert more, or add a wrong answer that it catches to the gallery.\n"
        )


def equivalents(audit: Audit) -> Iterator[str]:
    for case, finding in _in_order(audit.findings):
        if _is_excused(case, finding):
            yield f"EQUIVALENT {case.name}\n    {case.excuse}\n"


def figures(audit: Audit) -> Iterator[str]:
    def tally(title: str, outcomes: list[bool]) -> Iterator[str]:
        if outcomes:
            yield f"{title}: {sum(outcomes)} of {len(outcomes)}"

    def of_kind(kind: str) -> Findings:
        return [
            (case, found) for case, found in audit.findings if case.kind == kind and not case.seed
        ]

    has_tasks = any(check.task for check in audit.checks)
    for kind, title in (WANTED if has_tasks else WANTED | WITHOUT_TASKS).items():
        yield from tally(title, [not finding.problem for _, finding in of_kind(kind)])
    if wrong := of_kind("wrong"):
        names = Counter(f.mistake == c.answer.mistake for c, f in wrong if f.mistake and c.answer)
        yield f"Mistakes named: {names[True]} of {len(wrong)} rightly, {names[False]} wrongly"
        located = sum(finding.is_located for _, finding in wrong)
        yield f"Wrong answers located: {located} of {len(wrong)} ({located / len(wrong):.0%})"
    compared = [not finding.difference for _, finding in audit.findings if finding.is_compared]
    yield from tally("Same verdicts in process and in the sandbox", compared)
    yield from tally("Checks that can fail", [check not in audit.idle for check in audit.checks])
    if mutants := of_kind("mutant"):
        caught = sum(not finding.problem for _, finding in mutants)
        excused = sum(_is_excused(*pair) for pair in mutants)
        yield (
            f"Mutants caught: {caught} of {len(mutants)}; "
            f"{excused} are equivalent, {len(mutants) - caught - excused} survive"
        )
    seeds = {case.seed for case, _ in audit.findings} - {None}
    others = [not finding.problem for case, finding in audit.findings if case.seed]
    yield from tally(f"Same verdicts on {len(seeds)} other seeds", others)


def _is_excused(case: Case, finding: Finding) -> bool:
    return finding.problem == SURVIVES and case.excuse is not None


def _in_order(findings: Findings) -> Findings:
    return sorted(findings, key=lambda pair: (pair[0].kind, pair[0].name, pair[0].seed or ""))
