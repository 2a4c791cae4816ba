"""Runs the `unmix` command of the package."""

import importlib.util
import json
import subprocess
from pathlib import Path

import numpy as np

PROGRAM = Path(importlib.util.find_spec("unmix").origin).parent / "bin" / "unmix"


def run_unmix(*arguments, status=0, **options):
    command = [PROGRAM, *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert process.returncode == status, process.stderr
    return process


def run_unmix_json(*arguments, **options):
    return json.loads(run_unmix(*arguments, "--json", **options).stdout)


def run_expecting_error(*arguments, status=1, **options):
    """Runs a command that must fail without changing any file, and returns its stderr."""
    before = {path: path.stat().st_mtime_ns for path in Path().rglob("*") if path.is_file()}
    names = set(Path().rglob("*"))
    message = run_unmix(*arguments, status=status, **options).stderr
    assert set(Path().rglob("*")) == names
    assert all(path.stat().st_mtime_ns == time for path, time in before.items())
    return message


def run_fit(*arguments, **options):
    """The summary and the sources of a fit into the directory `out`."""
    summary = run_unmix_json(
        "fit", *arguments, "-o", "out", "--sources", "npy", "--no-report", **options
    )
    return summary, np.load("out/sources.npy")


def read_values(*arguments):
    """The values that the command reads from a file."""
    run_unmix("convert", *arguments, "-o", "read.npy")
    return np.load("read.npy")


def load_model(directory="out"):
    return json.loads(Path(directory, "model.json").read_text())


def get_finding_kinds(summary):
    return {finding["kind"] for finding in summary["findings"]}
