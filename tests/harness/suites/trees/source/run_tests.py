import unittest

from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

suite = unittest.TestLoader().discover(".", pattern="*tests_hw.py")
JSONTestRunner(stream=open("/autograder/results/results.json", "w")).run(suite)
