import ast
import glob
import inspect
import os
import tempfile
import unittest
from pathlib import Path

from gradescope_utils.autograder_utils.decorators import number, weight
from gradescope_utils.autograder_utils.files import SUBMISSION_BASE, check_submitted_files

import shop
from tests.helpers import ROOT, data


class TestHandedIn(unittest.TestCase):
    @weight(1)
    @number("0.1")
    def test_submitted_files(self):
        """Check submitted files"""
        missing = check_submitted_files(["shop.py", "till.py", "README.txt"])
        self.assertEqual(len(missing), 0, "Missing some required files!")

    @weight(1)
    def test_readme(self):
        with open(os.path.join("/autograder", "submission", "README.txt")) as file:
            self.assertIn("worked", file.read())

    @weight(1)
    def test_two_scripts(self):
        self.assertEqual(len(glob.glob(f"{SUBMISSION_BASE}/*.py")), 2)

    @weight(1)
    def test_no_globals(self):
        tree = ast.parse(Path(ROOT, "shop.py").read_text())
        self.assertFalse(any(isinstance(node, ast.Global) for node in ast.walk(tree)))

    @weight(1)
    def test_uses_a_loop(self):
        self.assertIn("while ", inspect.getsource(shop.count_change))

    @weight(1)
    def test_source_by_module(self):
        with open(shop.__file__) as file:
            self.assertEqual(file.read(), inspect.getsource(shop))


class TestData(unittest.TestCase):
    @weight(1)
    def test_relative_path(self):
        self.assertEqual(shop.read_prices("tests/data/prices.csv"), {"tea": 2.5, "bun": 1.25})

    @weight(1)
    def test_path_beside_the_test(self):
        self.assertEqual(shop.read_prices(Path(data("prices.csv")))["tea"], 2.5)

    @weight(1)
    def test_gradescope_path(self):
        self.assertEqual(len(shop.read_prices("/autograder/source/tests/data/prices.csv")), 2)

    @weight(1)
    def test_file_that_the_code_names(self):
        self.assertEqual(shop.opening_hours(), 9)

    @weight(1)
    def test_file_that_the_test_writes(self):
        for price in (3, 4):
            with open("made.csv", "w") as file:
                file.write(f"jam,{price}\n")
            self.assertEqual(shop.read_prices("made.csv"), {"jam": price})
        os.remove("made.csv")
        self.assertRaises(FileNotFoundError, shop.read_prices, "made.csv")

    @weight(1)
    def test_file_that_the_code_writes(self):
        self.assertFalse(os.path.exists("receipt.txt"))
        shop.write_receipt([1, 2])
        self.addCleanup(os.remove, "receipt.txt")
        self.assertEqual(Path("receipt.txt").read_text(), "total 3.00\n")

    @weight(1)
    def test_written_beside_the_test(self):
        self.assertEqual(shop.write_receipt([5], data("out.txt")), data("out.txt"))
        self.assertEqual(Path(data("out.txt")).read_text(), "total 5.00\n")

    @weight(1)
    def test_in_a_temporary_folder(self):
        with tempfile.TemporaryDirectory() as folder:
            self.addCleanup(os.chdir, os.getcwd())
            os.chdir(folder)
            shop.write_receipt([7])
            self.assertEqual(os.listdir(folder), ["receipt.txt"])
