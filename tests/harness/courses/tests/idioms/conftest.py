import matplotlib
import numpy as np
import pytest

matplotlib.use("Agg")


@pytest.fixture
def X():
    return np.arange(1.0, 16.0).reshape(5, 3)


@pytest.fixture(scope="session")
def blobs():
    rng = np.random.default_rng(0)
    y = np.arange(24) % 2
    return rng.normal(size=(24, 2)) + 6 * y[:, None], y
