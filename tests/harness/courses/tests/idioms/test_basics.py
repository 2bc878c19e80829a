import collections
import contextlib
import datetime
import decimal
import fractions
import io
import json
import logging
import random
import unittest
from unittest import mock

import basics
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays


def test_counter():
    counts = basics.count("abb")
    assert counts == {"a": 1, "b": 2} and counts.most_common(1) == [("b", 2)]


def test_defaultdict():
    places = basics.index("aba")
    assert places["a"] == [0, 2] and places["z"] == []


def test_set_of_tuples():
    assert basics.bigrams("abc") == {("a", "b"), ("b", "c")}


def test_long_list_of_words():
    assert basics.tokenise("Añ " * 5000) == ["añ"] * 5000


def test_tuple_is_no_list():
    assert basics.bounds([2, 1]) == (1, 2)


def test_dict_keeps_its_order():
    assert list(basics.ranked({"a": 2, "b": 1})) == ["b", "a"]


def test_deque():
    recent = basics.window([1, 2, 3])
    recent.append(4)
    assert recent == collections.deque([3, 4])


def test_exact_numbers():
    assert basics.exact(3) == (fractions.Fraction(1, 3), decimal.Decimal("0.3"), 2**120)


def test_dates():
    assert basics.tomorrow(datetime.date(2024, 2, 28)) == datetime.date(2024, 2, 29)


def test_bytes():
    assert basics.encode("é") == b"\xc3\xa9"


def test_is_true():
    assert basics.is_even(2) is True


def test_approx_of_a_dict():
    assert basics.report() == pytest.approx({"accuracy": 0.3})


def test_result_is_json():
    json.dumps(basics.report())


def test_forgotten_return():
    assert abs(basics.mean([1, 2]) - 1.5) < 1e-9


def test_list_is_not_changed():
    values = [3, 1, 2]
    assert basics.median(values) == 2 and values == [3, 1, 2]


def test_set_and_list_are_changed():
    seen, queue = set(), [1, 2]
    basics.visit(seen, queue)
    assert (seen, queue) == ({2}, [1])


def test_rows_are_separate():
    board = basics.board(2)
    board[0][0] = 1
    assert board[1][0] == 0


def test_mutable_default():
    assert basics.collect(1) is not basics.collect(2)


def test_raises_with_a_message():
    with pytest.raises(ValueError, match="positive: -1"):
        basics.check_rate(-1)


def test_students_own_exception(X):
    with pytest.raises(basics.ShapeError) as caught:
        basics.check_shape(X)
    assert caught.value.shape == (5, 3) and str(caught.value) == "bad shape (5, 3)"


def test_students_exception_is_caught_by_its_base(X):
    try:
        basics.check_shape(X)
    except ValueError as error:
        assert type(error).__name__ == "ShapeError"


def test_library_exception():
    with pytest.raises(np.linalg.LinAlgError):
        basics.invert(np.zeros((2, 2)))


def test_cause_of_an_exception():
    with pytest.raises(LookupError) as caught:
        basics.look_up({}, "a")
    assert isinstance(caught.value.__cause__, KeyError)


def test_students_assertion():
    with pytest.raises(AssertionError, match="must hold"):
        basics.insist(False)


def test_system_exit():
    with pytest.raises(SystemExit) as caught:
        basics.leave()
    assert caught.value.code == 2


def test_checks_exception_passes_through():
    class Stop(Exception):
        pass

    def stop():
        raise Stop

    assert basics.attempt(lambda: 1 / 0) is None
    with pytest.raises(Stop):
        basics.attempt(stop)


def test_change_before_an_exception():
    values = []
    with pytest.raises(RuntimeError):
        basics.fail_after_writing(values)
    assert values == [1]


def test_students_own_warning():
    with pytest.warns(basics.SlowWarning):
        basics.grumble()


def test_deprecated_call():
    for _ in range(2):
        with pytest.deprecated_call():
            basics.old()


def test_capsys(capsys):
    print("before")
    basics.progress(1)
    print("after")
    assert capsys.readouterr().out == "before\nepoch 1\nafter\n"


def test_standard_error(capsys):
    basics.complain()
    assert capsys.readouterr() == ("", "diverged\n")


def test_nothing_is_printed(capfd):
    basics.silent()
    assert capfd.readouterr().out == ""


def test_redirect_stdout():
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        basics.progress(2)
    assert printed.getvalue() == "epoch 2\n"


def test_caplog(caplog):
    with caplog.at_level(logging.INFO):
        basics.log_loss(0.25)
    assert caplog.messages == ["loss 0.2"]


def test_input_is_patched(monkeypatch):
    monkeypatch.setattr("builtins.input", lambda prompt="": "3")
    assert basics.ask() == 3


def test_input_is_mocked():
    with mock.patch("builtins.input", side_effect=["4"]) as asked:
        assert basics.ask() == 4
    asked.assert_called_once_with("How many? ")


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("5\n"))
    assert basics.ask() == 5


def test_global_is_patched(monkeypatch):
    monkeypatch.setattr(basics, "RATE", 0.5)
    assert basics.step(1) == 0.5


def test_helper_is_patched_by_name():
    with mock.patch("basics.helper", return_value=7):
        assert basics.twice(0) == 7
    assert basics.twice(0) == 2


def test_helper_is_wrapped():
    with mock.patch.object(basics, "helper", wraps=basics.helper) as helper:
        assert basics.twice(0) == 2
    assert helper.call_args_list == [mock.call(0), mock.call(1)]


def test_method_is_patched_on_the_class(monkeypatch):
    pushed = []
    monkeypatch.setattr(basics.Stack, "push", lambda self, item: pushed.append(item))
    basics.Stack().push_all([1, 2])
    assert pushed == [1, 2]


def test_method_is_patched_on_the_object():
    stack = basics.Stack()
    with mock.patch.object(stack, "push") as push:
        stack.push_all([1, 2])
    assert push.call_count == 2


def test_library_function_is_banned():
    with mock.patch("numpy.linalg.inv", side_effect=AssertionError("do not invert")):
        basics.solve(np.eye(2), np.ones(2))


def test_library_function_is_banned_by_monkeypatch(monkeypatch):
    monkeypatch.setattr(np.linalg, "inv", lambda A: pytest.fail("do not invert"))
    basics.solve(np.eye(2), np.ones(2))


def test_library_function_is_banned_by_assignment():
    original, np.linalg.inv = np.linalg.inv, None
    try:
        basics.solve(np.eye(2), np.ones(2))
    finally:
        np.linalg.inv = original


def test_library_is_patched_through_the_student():
    with mock.patch("basics.np.linalg.solve") as solve:
        basics.solve(np.eye(2), np.ones(2))
    assert solve.called


def test_random_is_patched():
    with mock.patch("random.random", return_value=0.0):
        assert basics.explore(1e-9)


def test_clock_is_patched(monkeypatch):
    monkeypatch.setattr("time.time", lambda: 5.0)
    assert basics.stamp() == 5


def test_environment_variable(monkeypatch):
    monkeypatch.setenv("DEVICE", "tpu")
    assert basics.device() == "tpu"


def test_pythons_seed():
    random.seed(1)
    assert basics.pick(range(1000)) == random.Random(1).choice(range(1000))


def test_mock_as_callback():
    callback = mock.Mock()
    basics.train(2, callback)
    callback.assert_has_calls([mock.call(0, loss=1), mock.call(1, loss=0.5)])


def test_callback_keeps_each_iterate():
    path = []
    basics.descend(np.ones_like, np.zeros(1), path.append)
    assert [w[0] for w in path] == [-1, -2]


def test_callback_sees_a_perturbed_argument():
    x = np.ones(1)
    assert basics.derivative(lambda: 3 * x[0], x) == 3


def test_mock_as_environment():
    environment = mock.MagicMock()
    environment.step.return_value = (0, 1.5, True)
    assert basics.play(environment) == 1.5
    environment.reset.assert_called_once_with()


def test_file_is_written(tmp_path):
    basics.save(tmp_path / "out.json", {"a": 1})
    assert json.loads((tmp_path / "out.json").read_text()) == {"a": 1}


def test_file_is_read(tmp_path):
    (tmp_path / "in.csv").write_text("1,2\n3,4\n")
    assert basics.load(str(tmp_path / "in.csv"))[0, 1] == 2


def test_open_file(tmp_path):
    (tmp_path / "in.txt").write_text("a\nb\n")
    with (tmp_path / "in.txt").open() as file:
        assert basics.first_line(file) == "a"


@pytest.mark.parametrize("x", [-1, -2.5, np.float32(-3)])
def test_parametrized(x):
    assert basics.absolute(x) == -x


@pytest.mark.parametrize("function", [basics.absolute], ids=["absolute"])
def test_parametrized_by_student_functions(function):
    assert function(-1) == 1


@settings(max_examples=20, deadline=None)
@given(st.lists(st.integers()))
@example([1, 1])
def test_given(values):
    assert basics.unique(values) == sorted(set(values))


@settings(max_examples=20, deadline=None)
@given(arrays(float, 3, elements=st.floats(-9, -1)))
def test_given_arrays(x):
    assert (basics.absolute(x) > 0).all()


@pytest.mark.skipif(not hasattr(basics, "Stack"), reason="there is no stack")
def test_skipif_that_does_not_skip():
    pytest.importorskip("numpy")
    assert basics.absolute(-1) == 1


def test_skip_for_some_answers():
    if basics.absolute(-1) != 1:
        pytest.skip("absolute comes first")


@pytest.fixture(scope="module")
def full_stack():
    stack = basics.Stack()
    stack.push(1)
    stack.push(2)
    return stack


class TestInAClass:
    def test_module_fixture(self, full_stack):
        assert full_stack.items == [1, 2]

    def test_module_fixture_lives_on(self, full_stack):
        assert full_stack.pop() == 2


class TestWithUnittest(unittest.TestCase):
    def setUp(self):
        self.stack = basics.Stack()

    def test_assert_equal(self):
        self.stack.push(1)
        self.stack.push(2)
        self.assertListEqual(self.stack.items, [1, 2])

    def test_assert_raises(self):
        with self.assertRaisesRegex(ValueError, "positive"):
            basics.check_rate(0)

    def test_assert_almost_equal(self):
        self.assertAlmostEqual(basics.mean([0.1, 0.2]), 0.15)

    def test_assert_logs(self):
        with self.assertLogs("basics", "INFO"):
            basics.log_loss(1)
