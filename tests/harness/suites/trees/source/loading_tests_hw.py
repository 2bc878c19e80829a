import importlib
import importlib.util
import io
import os
import runpy
import shutil
import sys
import unittest
from importlib.machinery import SourceFileLoader
from unittest.mock import patch

from gradescope_utils.autograder_utils.decorators import weight

HERE = os.path.dirname(__file__)


class Loading(unittest.TestCase):
    def setUp(self):
        self.quiz = importlib.import_module("quiz")

    @weight(1)
    def test_importlib(self):
        self.assertEqual(self.quiz.answer, 42)

    @weight(1)
    def test_reload(self):
        self.quiz.answer = None
        self.assertEqual(importlib.reload(self.quiz).answer, 42)

    @weight(1)
    def test_script_twice(self):
        for age in (7, 20):
            sys.modules.pop("script", None)
            with patch("builtins.input", return_value=str(age)):
                with patch("sys.stdout", new=io.StringIO()) as printed:
                    import script
            self.assertEqual((printed.getvalue(), script.age), (f"Next year: {age + 1}\n", age))

    @weight(1)
    def test_by_path(self):
        spec = importlib.util.spec_from_file_location("theirs", os.path.join(HERE, "quiz.py"))
        module = importlib.util.module_from_spec(spec)
        sys.modules["theirs"] = module
        spec.loader.exec_module(module)
        self.assertEqual(module.double(4), 8)

    @weight(1)
    def test_by_loader(self):
        module = SourceFileLoader("loaded", "/autograder/submission/quiz.py").load_module()
        self.assertEqual(module.double(5), 10)

    @weight(1)
    def test_copied_under_another_name(self):
        shutil.copy("/autograder/submission/quiz.py", os.path.join(HERE, "student_quiz.py"))
        importlib.invalidate_caches()
        import student_quiz

        self.assertEqual(student_quiz.double(6), 12)

    @weight(1)
    def test_as_a_package(self):
        sys.path.append("/autograder")
        from submission.quiz import double

        self.assertEqual(double(7), 14)

    @weight(1)
    def test_run_path(self):
        with patch("sys.stdout", new=io.StringIO()) as printed:
            names = runpy.run_path("quiz.py", run_name="__main__")
        self.assertEqual((names["answer"], printed.getvalue().split()[0]), (42, "main"))

    @weight(1)
    def test_run_module(self):
        with patch.object(sys, "argv", ["quiz.py", "now"]):
            with patch("sys.stdout", new=io.StringIO()) as printed:
                runpy.run_module("quiz", run_name="__main__")
        self.assertEqual(printed.getvalue(), "main now\n")

    @weight(1)
    def test_exec(self):
        names = {}
        with open("quiz.py") as file:
            exec(compile(file.read(), "quiz.py", "exec"), names)
        self.assertEqual(names["double"](names["answer"]), 84)

    @weight(1)
    def test_eval_of_a_result(self):
        import trees

        self.assertEqual(eval(trees.describe(trees.Tree([2, 1]))), {"size": 2, "values": [1, 2]})

    @weight(1)
    def test_eval_of_own_text(self):
        quiz, wanted = self.quiz, 6
        for claim in ["quiz.double(3) == wanted", "self.quiz is quiz"]:
            self.assertTrue(eval(claim), (claim, quiz, wanted))

    @weight(1)
    def test_eval_of_built_text(self):
        import quiz

        for number in (1, 2):
            self.assertEqual(eval(f"quiz.double({number})"), 2 * number, quiz)
