"""Runs the `unmix` command of the package."""

import resource
import subprocess
import time
from functools import partial
from pathlib import Path

import unmix

PROGRAM = Path(unmix.__file__).parent / "bin" / "unmix"


def measure_command(*arguments: object, memory_limit: int | None = None) -> tuple[float, int]:
    """A command's time and peak resident memory in MB. `memory_limit` sets RLIMIT_AS."""
    limit = (
        partial(resource.setrlimit, resource.RLIMIT_AS, (memory_limit, memory_limit))
        if memory_limit
        else None
    )
    start = time.perf_counter()
    # GNU time reports the child's own peak; one that Python forks starts with Python's.
    process = subprocess.run(
        ["time", "--format=%M", PROGRAM, *map(str, arguments)],
        capture_output=True,
        text=True,
        preexec_fn=limit,
    )
    if process.returncode != 0:
        raise RuntimeError(process.stderr)
    return time.perf_counter() - start, int(process.stderr.split()[-1]) * 1024 // 10**6
