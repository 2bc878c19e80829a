import multiprocessing
import signal
import threading
import unittest

import timeout_decorator
from gradescope_utils.autograder_utils.decorators import weight

from shop import count_change


def into(queue, amount):
    queue.put(count_change(amount))


class TestInTime(unittest.TestCase):
    @weight(1)
    @timeout_decorator.timeout(1)
    def test_a_decorator(self):
        self.assertEqual(count_change(101), 5)

    @weight(1)
    @timeout_decorator.timeout(1, use_signals=False)
    def test_b_decorator_with_a_process(self):
        self.assertEqual(count_change(102), 6)

    @weight(1)
    def test_c_alarm(self):
        def ring(signum, frame):
            raise TimeoutError

        signal.signal(signal.SIGALRM, ring)
        signal.alarm(1)
        self.addCleanup(signal.alarm, 0)
        self.assertEqual(count_change(103), 7)

    @weight(1)
    def test_d_thread(self):
        results = []
        thread = threading.Thread(target=lambda: results.append(count_change(104)), daemon=True)
        thread.start()
        thread.join(1)
        self.assertEqual(results, [8])

    @weight(1)
    def test_e_process(self):
        queue = multiprocessing.Queue()
        process = multiprocessing.Process(target=into, args=(queue, 105))
        process.start()
        process.join(1)
        if process.is_alive():
            process.terminate()
            process.join()
            self.fail("Too slow")
        self.assertEqual((queue.get(), process.exitcode), (5, 0))

    @weight(1)
    @timeout_decorator.timeout(1)
    def test_f_afterwards(self):
        self.assertEqual(count_change(30), 2)
