import glob
import os
import sys
import unittest

from gradescope_utils.autograder_utils.decorators import number, partial_credit, weight

from quiz import double

sys.setrecursionlimit(5000)
SEEN = []


def setUpModule():
    SEEN.append(double(3))


def test_helper(case, given):
    case.assertEqual(double(given), given + given)


class TestMixin:
    @weight(1)
    def test_inherited(self):
        test_helper(self, self.given)


class Two(TestMixin, unittest.TestCase):
    given = 2


class Five(Two):
    given = 5


class Generated(unittest.TestCase):
    pass


for path in glob.glob("cases/*.txt"):

    def test(self, path=path):
        with open(path) as file:
            test_helper(self, int(file.read()))

    setattr(Generated, f"test_{os.path.basename(path)}", number(path)(weight(2)(test)))


class Others(unittest.TestCase):
    @weight(1)
    def test_module_was_set_up(self):
        self.assertEqual(SEEN, [6])

    @partial_credit(3)
    def test_score_stays_after_a_failure(self, set_score=None):
        set_score(1)
        test_helper(self, 3)
        set_score(4)

    @weight(1)
    def test_deep_tree(self):
        import trees

        self.assertEqual(len(trees.Tree(range(1100))), 1100)
