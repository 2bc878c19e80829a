"""Copies are leads; what the template or the task makes alike is not."""

import re

import pytest

from grader.assignment.folders import find_assignment
from grader.commands.audit.gallery import apply, read_gallery, reference_sources
from grader.commands.classroom import similarity

pytestmark = pytest.mark.skipif(not similarity.is_installed(), reason="needs copydetect")


@pytest.fixture(params=["kernels", "regression_svm"])
def assignment(request):
    return find_assignment(None, request.param)


def independent(assignment):
    """A class in which no two students have the same one of the gallery's right answers."""
    by_file = {}
    for entry in read_gallery(assignment).right:
        by_file.setdefault(assignment.settings.tasks[entry.task].file, []).append(entry)
    students = {}
    for number in range(max(map(len, by_file.values()))):
        sources = reference_sources(assignment)
        for entry in (entries[number] for entries in by_file.values() if entries[number:]):
            sources = apply(entry, sources, assignment.settings)
        students[f"Student {number}"] = list(sources.values())
    return students


def leads(assignment, students):
    prints = {name: similarity.fingerprints(sources) for name, sources in students.items()}
    template = similarity.fingerprints(stub.decode() for stub in assignment.stubs().values())
    return [tuple(lead.members) for lead in similarity.find_leads(prints, template)]


def disguised(source):
    source = re.sub(r"\b(x_\w+|k\w*|X\d?|theta|y)\b", r"my_\1", source)
    source = re.sub(r'""".*?"""|#[^\n]*', "", source, flags=re.S)
    return source.replace("):\n", '):  # my idea\n\n        """My own words."""\n')


def test_independent_solutions_are_not_flagged(assignment):
    assert leads(assignment, independent(assignment)) == []


def test_a_renamed_and_recommented_copy_ranks_first(assignment):
    students = independent(assignment)
    students["Partial"] = [*students["Student 2"], "def f(a):\n    return [b + 1 for b in a if b]"]
    students["Copy"] = list(map(disguised, students["Student 1"]))
    found = leads(assignment, students)
    assert found[0] == ("Student 1", "Copy")
    assert set(found[1:]) <= {("Student 2", "Partial")}


def test_the_template_and_the_usual_answer_are_no_leads(assignment):
    stubs = [stub.decode() for stub in assignment.stubs().values()]
    assert leads(assignment, {"Student 1": stubs, "Student 2": stubs}) == []
    usual = list(reference_sources(assignment).values())
    assert leads(assignment, {f"Student {n}": usual for n in range(6)}) == []


def test_only_the_shared_lines_are_marked():
    shared = "total = np.sum((first - second) ** 2, axis=1) / (2 * scale)"
    source = f'\n\n"""Words."""\nclass Long:\n    pass\n# comment\n{shared}\n\nassert 12345\n'
    runs = set(similarity.fingerprints([shared]).tolist())
    assert similarity.marked_lines(source, runs) == {7}
    assert similarity.marked_lines(f"x = {'1 + ' * 200}1\n{source}", runs) == {8}


def test_pairs_with_a_member_in_common_are_one_group():
    pairs = [similarity.Lead(list(pair), {n}) for n, pair in enumerate(["ab", "xy", "cd", "bd"])]
    groups = [("".join(group.members), group.shared) for group in similarity.joined(pairs)]
    assert groups == [("abdc", {0, 2, 3}), ("xy", {1})]
