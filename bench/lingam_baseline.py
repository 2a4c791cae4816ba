"""Runs the lingam package. It needs an old SciPy, so it has an environment of its own."""

import os
import pickle
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from bench.graphs import Array
from bench.workloads import MissingDataError

ROOT = Path(__file__).parent.parent


class BaselineFit(NamedTuple):
    """The lingam package's result and fit time."""

    order: list[int]
    effects: Array
    seconds: float


def fit_tables(estimator: str, tables: list[Array]) -> list[BaselineFit]:
    """Fits the package's estimator of this name to each table."""
    python = Path(os.environ.get("LINGAM_PYTHON", ROOT / ".venv/lingam/bin/python"))
    if not python.exists():
        raise MissingDataError("run `make bench`, or set LINGAM_PYTHON to a Python with lingam")
    command = [str(python), "-W", "ignore", "-m", __name__, estimator]
    response = subprocess.check_output(command, input=pickle.dumps(tables), cwd=ROOT)
    return [BaselineFit(*fit) for fit in pickle.loads(response)]


def _handle_request(estimator: str) -> None:
    import lingam

    fits = []
    for table in pickle.load(sys.stdin.buffer):
        start = time.perf_counter()
        model = getattr(lingam, estimator)(random_state=0).fit(table)
        fits.append((model.causal_order_, model.adjacency_matrix_, time.perf_counter() - start))
    pickle.dump(fits, sys.stdout.buffer)


if __name__ == "__main__":
    _handle_request(sys.argv[1])
