import os
import subprocess
import sys
import unittest
from subprocess import PIPE, check_output

from gradescope_utils.autograder_utils.decorators import weight


class TestTill(unittest.TestCase):
    @weight(1)
    def test_popen(self):
        till = subprocess.Popen("python3 -u till.py".split(), stdin=PIPE, stdout=PIPE, text=True)
        self.addCleanup(till.terminate)
        output, _ = till.communicate("1 1\nquit\n", 10)
        self.assertEqual((output, till.returncode), ("2.0\n", 0))

    @weight(1)
    def test_run(self):
        command = [sys.executable, "/autograder/submission/till.py", "0.5"]
        environment = {**os.environ, "LANG": "C"}
        done = subprocess.run(command, input=b"4 4\n", capture_output=True, env=environment)
        self.assertEqual(done.stdout, b"4.0\n")

    @weight(1)
    def test_failing_command(self):
        with self.assertRaises(subprocess.CalledProcessError) as caught:
            check_output("python till.py x", shell=True, cwd="/autograder/submission", stderr=PIPE)
        self.assertEqual(caught.exception.returncode, 1)

    @weight(1)
    def test_open_files(self):
        with open("tests/data/session.in") as typed, open("got.txt", "w") as printed:
            subprocess.call(["python3", "till.py"], stdin=typed, stdout=printed)
        with open("got.txt") as got, open("tests/data/session.out") as wanted:
            self.assertEqual(got.read(), wanted.read())

    @weight(1)
    def test_system(self):
        self.assertEqual(os.system("echo 2 3 | python3 till.py > sum.txt"), 0)
        self.assertEqual(os.popen("cat sum.txt").read(), "5.0\n")
