"""The test suites of scikit-learn and python-picard, run on the drop-in replacements."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

# These test only private upstream helpers, which unmix does not have.
SKIPPED = {
    "test_gs": "_gs_decorrelation",
    "test_line_search_overflow": "_line_search",
    "test_line_search_fallback_failure": "_line_search",
    "test_extended_iter0_loss": "core_picard",
    "test_lbfgs_curvature_guard": "core_picard",
    "test_hessian_diagonal_regularization_and_solve": "_solve_hessian",
}


def count_passed_tests(arguments, directory):
    """Runs pytest in a subprocess, since the patch can't be undone."""
    paths = [str(Path(__file__).parent), *map(os.path.abspath, sys.path)]
    options = ["-q", "--tb=short", "--disable-warnings", "-ppatch_upstream", "-pno:cacheprovider"]
    process = subprocess.run(
        [sys.executable, "-m", "pytest", *options, f"-knot ({' or '.join(SKIPPED)})", *arguments],
        cwd=directory,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths), "SKLEARN_RUN_FLOAT32_TESTS": "1"},
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return int(re.search(r"(\d+) passed", process.stdout)[1])


def test_scikit_learn(tmp_path):
    assert (
        count_passed_tests(["--pyargs", "sklearn.decomposition.tests.test_fastica"], tmp_path) >= 40
    )


def test_python_picard(tmp_path):
    tests = Path(sys.prefix) / "src/picard/picard/tests"
    if not tests.exists():
        pytest.skip("python-picard's wheel has no tests; `make test` gets its source archive")
    shutil.copytree(tests, tmp_path / "tests")
    assert count_passed_tests(["tests"], tmp_path) >= 35
