"""Writes each check's feedback, and explains one cause only once."""

from grader.checks.difference import also_accepted
from grader.errors import Blocked, Failure, Raised, Stopped
from grader.feedback import recognise
from grader.feedback.investigate import Investigation
from grader.feedback.show import reproduction
from grader.sandbox.session import Session
from grader.trials.attempt import Run
from grader.trials.check import Outcome
from grader.trials.library import Library


class Explainer:
    def __init__(self, library: Library, session: Session, investigate: bool) -> None:
        self.library, self.session, self.investigate = library, session, investigate
        self.explained: dict[tuple[str, str], Outcome] = {}  # by task or file, and kind of failure
        self.wrong_values: dict[str, Outcome] = {}  # by task

    def passed(self, outcome: Outcome, run: Run, stood_in: list[str]) -> None:
        remarks = [remark for trial in run for remark in trial.remarks]
        if stood_in and outcome.check.is_values:
            names = _listed(stood_in)
            remarks += [f"Passed with a correct {names} in place of yours: a mistake costs once."]
        outcome.status, outcome.output = "passed", "\n".join(dict.fromkeys(remarks))

    def without_input(self, outcome: Outcome, failure: Failure) -> None:
        """For a failure that no particular input causes."""
        outcome.status = "unwritten" if failure.kind == "unwritten" else "failed"
        if not self._points_back(outcome, failure):
            outcome.output, outcome.mistake = str(failure), failure.mistake

    def failed(self, outcome: Outcome, runs: list[Run], broken: list[str], aided: bool) -> None:
        check, trial = outcome.check, runs[0][-1]
        assert trial.failure
        if isinstance(trial.failure, Blocked):
            return self.without_input(outcome, trial.failure)
        outcome.status = "failed"
        if self._points_back(outcome, trial.failure):
            return None
        investigation = Investigation(check, self.session, self.library)
        investigate = self.investigate and not (
            check.is_speed or isinstance(trial.failure, Stopped)
        )
        diagnosis = recognise.from_failure(trial.failure, [])
        if investigate and check.is_values and (aided or not broken):
            diagnosis, trial = investigation.diagnose(runs)
        elif broken and not aided:  # what we would recognise may be the other task's doing
            diagnosis = None
        if investigate:
            trial = investigation.smallest(trial)
        parts = [f"Checked: {' '.join(check.description.split())}"]
        if broken:
            parts.append(_inherited(broken, aided))
        assert trial.failure
        outcome.mistake = diagnosis.label if diagnosis else trial.failure.mistake
        if diagnosis:
            parts.append(f"Likely mistake: {diagnosis.hint}")
        if lines := reproduction(trial):
            parts.append(f"It fails on this input, which you can paste into Python:\n\n{lines}")
        parts.append(str(trial.failure))
        if investigate and (others := investigation.other_readings(trial, runs)):
            parts.append(also_accepted(others))
        removed = [run[-1].failure for run in runs if run[-1].failure and run[-1].failure.mistake]
        if removed and not outcome.mistake:  # that may be the layout that the student wrote for
            parts.append(f"If your code expects its inputs in another layout: {removed[0]}")
        outcome.output = "\n\n".join(parts)
        if check.is_values:
            self.wrong_values.setdefault(check.task, outcome)
        return None

    def _points_back(self, outcome: Outcome, failure: Failure) -> bool:
        """Refer to an earlier explanation if there is one; otherwise this becomes it."""
        check = outcome.check
        whole_file = failure.kind in ("import", "missing")
        key = (check.file if whole_file else check.task, failure.kind)
        if isinstance(failure, Raised) and failure.line:  # its kind names the line
            key = ("", failure.kind)
        # Two properties can each fail on values, for two reasons, while the values check passes.
        if failure.kind in ("values", "assertion") and not check.is_values:
            key = (check.name + check.task, failure.kind)
        first = self.explained.get(key)
        if isinstance(failure, Blocked) and first:
            outcome.output = str(failure).partition("\n")[0]
            if first.output != outcome.output:
                outcome.output += f"\nSee {_name(first)}."
        elif first and failure.kind != "after-values":
            outcome.output = f"Same cause as in {_name(first)}."
        elif not isinstance(failure, Blocked | Stopped) and check.task in self.wrong_values:
            first = self.wrong_values[check.task]
            outcome.output = f"{failure}\nStart with {_name(first)}: it may be the same cause."
        else:
            self.explained[key] = outcome
            return False
        outcome.repeats = True
        return True


def _name(outcome: Outcome) -> str:
    return f'"{outcome.check.task}: {outcome.check.title}"'


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _inherited(broken: list[str], aided: bool) -> str:
    names, fail, them = _listed(broken), *(("fail", "those") if broken[1:] else ("fails", "that"))
    if aided:
        return (
            f"Mend {names} first. This check also fails with a correct {names} in place of "
            "yours. The rest of this message is about that run, which you can repeat after that."
        )
    return (
        f"This task builds on {names}, which {fail} too: mend {them} first. When you are graded, "
        "a mistake there is charged only once."
    )
