"""The judge's rules, on scripted trials, and the two halves of follow-through."""

import types

import numpy as np
import pytest

from grader.assignment.settings import Settings, Task
from grader.checks.trial import Comparison, Trial
from grader.errors import Blocked, Failure, Raised, Stopped
from grader.marking.check import Check
from grader.marking.follow_through import FollowThrough
from grader.marking.judge import Judge
from grader.reports.assemble import result_from
from grader.worker.stand_in import StandIns

WRONG = Failure("values", "wrong")
TASKS = {"f": Task("m.py", name="f"), "g": Task("m.py", name="g", needs=["f"])}


def check(name, task=None, *tags, **fields):
    fields = {"weight": 1, "visibility": "visible", "item": object(), **fields}
    return Check(name, name, name, name, "", task, "m.py", number=None, tags=[*tags], **fields)


class ScriptedMarker:
    """`script(check, form, example, stand_ins)` gives a failure, a trial, or None for a pass."""

    def __init__(self, checks, script, **settings):
        self.checks, self.script, self.calls, self.found = checks, script, [], {}
        self.settings = Settings("t", "s", TASKS, **settings)
        self.session = types.SimpleNamespace(timeouts=0, accident=None, met_os_error=False)
        samples = [{"x": np.array([1.0, 2.0])}]
        self.library = types.SimpleNamespace(
            graded=lambda check: [{}],
            samples=lambda check: samples,
            variations=lambda check: {"x": [(0, {"x": np.array([5.0, 7.0])})]},
        )

    def run(self, check, cases, conditions, is_graded):
        ((form, example),) = cases
        self.calls.append(check.name)
        outcome = self.script(check, form, example, [each.name for each in conditions.stand_ins])
        self.session.timeouts += getattr(outcome, "kind", "") == "timeout"
        return [outcome if isinstance(outcome, Trial) else Trial(form, failure=outcome)]


def judged(checks, script, **settings):
    marker = ScriptedMarker(checks, script, **settings)
    solution = types.SimpleNamespace(f=lambda x: x, g=lambda x: x)
    judge = Judge(marker, FollowThrough(marker.settings, lambda file: solution))
    for each in checks:
        judge.judge(each)
    return judge


def points(judge):
    return {check.name: verdict.points for check, verdict in judge.verdicts.items()}


def test_the_form_that_passes_the_values_is_held_in_the_other_checks():
    checks = [
        check("values", "f", "values", alternatives={"layout": ["row", "column"]}),
        check("property", "f", alternatives={"layout": ["row", "column"]}),
    ]
    passes_in = {"values": "column", "property": "row"}
    judge = judged(
        checks, lambda c, form, *_: None if form["layout"] == passes_in[c.name] else WRONG
    )
    assert points(judge) == {"values": 1, "property": 0}


def test_the_form_that_gets_furthest_is_the_one_explained():
    def script(check, form, *_):
        failure = Raised("raised", "")
        failure.line = form["line"]
        return failure

    checks = [check("values", "f", "values", alternatives={"line": [3, 9, 5]})]
    assert judged(checks, script).verdicts[checks[0]].trial.form == {"line": 9}


@pytest.mark.parametrize(("g_is_right", "earned"), [(True, 1), (False, 0)])
def test_a_dependant_is_judged_with_a_stand_in(g_is_right, earned):
    def script(check, form, example, stand_ins):
        return None if check.task == "g" and g_is_right and stand_ins == ["f"] else WRONG

    judge = judged([check("f", "f", "values"), check("g", "g", "values")], script)
    assert points(judge) == {"f": 0, "g": earned}


def test_a_dependant_keeps_the_better_of_two_partial_scores():
    def script(check, form, example, stand_ins):
        return Trial(score=2 if stand_ins else 3) if check.task == "g" else WRONG

    assert points(judged([check("f", "f"), check("g", "g", weight=5)], script))["g"] == 3


def test_no_stand_in_is_used_while_the_prerequisite_is_right():
    seen = []
    judged(
        [check("f", "f"), check("g", "g")],
        lambda c, *a: seen.append(a[2]) or (c.task == "g" and WRONG),
    )
    assert seen == [[], []]


@pytest.mark.parametrize(("answer", "earned"), [(lambda x: 0 * x, 0), (lambda x: 3 * x, 1)])
def test_a_wrong_answer_that_ignores_its_data_earns_no_property(answer, earned):
    def script(check, form, example, stand_ins):
        x = example.get("x", np.ones(2))
        comparison = Comparison(answer(x), 2 * x, 0, 0)
        return Trial(failure=WRONG, comparison=comparison) if check.is_values else None

    checks = [check("values", "f", "values", inputs=print), check("property", "f")]
    assert points(judged(checks, script))["property"] == earned


def test_a_right_answer_may_be_constant():
    checks = [check("values", "f", "values", inputs=print), check("property", "f")]
    comparison = Comparison(np.zeros(2), np.zeros(2), 0, 0)
    assert points(judged(checks, lambda *_: Trial(comparison=comparison))) == {
        "values": 1,
        "property": 1,
    }


def test_a_forbidden_call_takes_back_its_task_but_shows_nothing_hidden():
    offence = Blocked("forbidden", "")
    checks = [check("first", "f"), check("second", "f"), check("third", "f"), check("other", "g")]
    judge = judged(checks, lambda c, *_: offence if c.name == "second" else None)
    assert points(judge) == {"first": 0, "second": 0, "third": 0, "other": 1}
    checks = [check("shown", "f"), check("hidden", "f", visibility="hidden")]
    judge = judged(checks, lambda c, *_: offence if c.name == "hidden" else None)
    assert points(judge) == {"shown": 1, "hidden": 0}


def test_a_task_that_has_timed_out_twice_is_not_run_again():
    checks = [check(name, "f") for name in "abc"]
    assert judged(checks, lambda *_: Stopped("timeout", "")).marker.calls == ["a", "b"]


def test_picking_one_check_changes_no_verdict():
    checks = [check("values", "f", "values"), check("speed", "f", after_values=True)]
    marker = ScriptedMarker(checks, lambda c, *_: WRONG if c.is_values else None)
    assert Judge(marker, None).judge(checks[1]).failure.kind == "after-values"


def test_rescaled_maxima_add_up():
    checks = [check(name) for name in "abcdefghijk"]
    judge = judged(checks, lambda *_: None, total_points=7)
    result = result_from(judge.settings, checks, judge.verdicts, {})
    assert sum(entry.worth for entry in result.entries) == pytest.approx(7, abs=1e-12)
    assert result.score == result.possible == 7


def with_stand_ins(student_source, reference_source, *tasks, layout="own"):
    """The student's module, with the reference standing in for these tasks."""
    student, reference = types.ModuleType("m"), types.ModuleType("reference")
    exec(reference_source, vars(reference))
    follow_through = FollowThrough(
        Settings("t", "s", {t.name: t for t in tasks}), lambda _: reference
    )
    loader = types.SimpleNamespace(load=lambda name: None)
    StandIns([follow_through.stand_in(task.name, layout) for task in tasks], loader)
    exec(student_source, vars(student))
    loader.after_statement(student)
    return student


def test_a_stand_in_takes_other_names_skipped_defaults_and_large_numbers():
    student = with_stand_ins(
        "def f(value, shift=0, factor=1): return None",
        "def f(x, offset=7, scale=2): return x * scale + offset",
        Task("m.py", name="f"),
    )
    assert student.f(1000, factor=3) == 3007


def test_a_stand_in_keeps_the_students_layout_in_each_part_of_a_tuple():
    student = with_stand_ins(
        "import numpy as np\ndef f(x): return np.matrix(x).T, 'cache'",
        "def f(x): return 2 * x, ('kept', 1)",
        Task("m.py", name="f"),
    )
    doubled, cache = student.f(np.array([1.0, 2.0]))
    assert (type(doubled), doubled.tolist(), cache) == (np.matrix, [[2], [4]], ("kept", 1))


def test_a_method_that_stands_in_works_on_the_students_attributes():
    student = with_stand_ins(
        "class M:\n def __init__(self, k): self.k = k\n def fit(self, x): pass",
        "class M:\n def __init__(self, k): self.k = k\n def fit(self, x): self.w = self.k * x",
        Task("m.py", name="fit", method_of="M"),
    )
    model = student.M(3)
    model.fit(5)
    assert model.w == 15
