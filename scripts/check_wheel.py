"""Checks an installed wheel: its optional libraries, and exceptions between its binaries.

Each binary has a private copy of libstdc++, in addition to the system's copy that SciPy loads.
"""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import scipy.io

import unmix


def run_command(*arguments: str, expected_status: int = 0) -> str:
    """Runs the installed command, and returns its standard error."""
    program = Path(sys.executable).with_name("unmix")
    process = subprocess.run([program, *arguments], capture_output=True, text=True)
    assert process.returncode == expected_status, process.stderr
    return process.stderr


def expect_error(expected: type[Exception], function: Callable[[], object]) -> None:
    """Fails unless `function` raises `expected`."""
    try:
        function()
    except expected:
        return
    raise AssertionError(f"no {expected.__name__} was raised")


mixture = np.random.default_rng(0).laplace(size=(8000, 2)) @ [[1, 1], [0.5, 2]] / 40
scipy.io.savemat("x.mat", {"x": mixture})
assert unmix.ICA().fit(scipy.io.loadmat("x.mat")["x"]).converged_
for path in ("x.flac", "x.edf"):
    run_command("convert", "x.mat", "--rate", "8000", "-o", path)
    run_command("fit", path, "-o", "results")

# From the MAT module through the library, to the command and to Python.
Path("truncated.mat").write_bytes(Path("x.mat").read_bytes()[:150])
assert "truncated.mat" in run_command("info", "truncated.mat", expected_status=1)
expect_error(unmix.InputError, lambda: unmix.read("truncated.mat"))
# From the library to both, and from a Python callback through the library.
run_command("fit", "x.edf", "--highpass", "9000", expected_status=2)
expect_error(unmix.OptionError, lambda: unmix.ICA(tol=-1).fit(mixture))
expect_error(ZeroDivisionError, lambda: unmix.ICA(callback=lambda _: 1 / 0).fit(mixture))
