import sys
import unittest
from pathlib import Path

from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

if __name__ == "__main__":
    sys.path.insert(0, ".")
    JSONTestRunner().run(unittest.defaultTestLoader.discover(str(Path(__file__).parent)))
