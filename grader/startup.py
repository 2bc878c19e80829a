"""All that we do to make a process start, fork and end quickly. It imports nothing slow.

Beside this, commands/main.py imports only the command that is asked for, and a slow library that
few runs need is imported in the function that uses it.
"""

import gc
import os

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
USUAL_THRESHOLD = gc.get_threshold()


def before_imports() -> None:
    # The matrices are small, so a library's threads would only cost time. Nor do they last a fork.
    os.environ.update(ONE_THREAD)
    gc.set_threshold(200_000)  # imports make many objects and no garbage


def before_fork_or_exit() -> None:
    """No collection will look at the present objects, which would copy every page of a fork."""
    gc.freeze()


def after_fork() -> None:
    """Garbage now costs: it counts towards the memory limit, and keeps twins in every message."""
    gc.set_threshold(*USUAL_THRESHOLD)
