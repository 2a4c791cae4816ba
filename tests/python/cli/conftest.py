import numpy as np
import pytest


@pytest.fixture(autouse=True)
def _working_directory(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def saved(mixture):
    """The mixture as x.npy, and as x.csv with the columns a to d."""
    np.save("x.npy", mixture)
    np.savetxt("x.csv", mixture, delimiter=",", header="a,b,c,d", comments="")
    return mixture
