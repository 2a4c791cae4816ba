import os
from pathlib import Path

import numpy as np
import pytest

os.environ["MPLBACKEND"] = "agg"


@pytest.fixture(scope="session")
def data_directory():
    """The public recordings."""
    if not os.environ.get("UNMIX_DATA"):
        pytest.skip("UNMIX_DATA is not set")
    return Path(os.environ["UNMIX_DATA"]).resolve()


@pytest.fixture
def sources():
    return np.random.default_rng(0).laplace(size=(3000, 4))


@pytest.fixture
def mixture(sources):
    return sources @ np.random.default_rng(1).normal(size=(4, 4)) + [1, -2, 3, 0]
