import os
import sys

import pytest
from helpers import copy_course
from hypothesis import settings

from grader.startup import ONE_THREAD

os.environ.update(ONE_THREAD)  # for the processes of xdist, which fork as the grader does
os.environ.pop("CI", None)  # or plain pytest takes hours to explain one of the wrong idioms
settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """One cache for all of xdist's workers, which starts empty and is not the user's own."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    os.environ["XDG_CACHE_HOME"] = str(shared / "cache")


@pytest.fixture(scope="session")
def impatient(tmp_path_factory):
    """Arguments for a copy of `kernels` whose time limits are short."""
    limits = "[limits]\ncall_seconds = 1\nimport_seconds = 2"
    return ["--course", copy_course(tmp_path_factory.mktemp("course"), "kernels", limits)]


def pytest_runtest_setup(item):
    if item.get_closest_marker("linux") and sys.platform != "linux":
        pytest.skip("confinement needs Linux")
