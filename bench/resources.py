"""Peak memory, and the speed-up from a second thread."""

import multiprocessing
import re
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from bench import workloads
from bench.implementations import fit_unmix
from bench.timing import measure_time, print_table
from bench.workloads import Array

LARGE_WORKLOADS = ("eeg64", "patches", "long", "wide")
METHODS = ("picard-o", "adaptive")


def _read_status_bytes(field: str) -> int:
    kilobytes = re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())
    return 1024 * int(kilobytes[0])


def measure_peak_memory(data: Array, method: str) -> int:
    """The bytes that a fit adds to the resident memory of this process, at most."""
    warnings.simplefilter("ignore")
    fit_unmix(data[:500, :2], 0)  # Loads the package.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the high-water mark.
    before = _read_status_bytes("VmRSS")
    fit_unmix(data, 0, method=method)
    return _read_status_bytes("VmHWM") - before


def generate_rows() -> Iterator[list[object]]:
    """Each fit's memory is measured in a new process, which has no freed memory to reuse."""
    for name in LARGE_WORKLOADS:
        data = workloads.load_workload(name)
        memory_bound = 4 * data.size + 2**26 + 40 * 8 * data.shape[1] ** 2
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            peaks = [pool.apply(measure_peak_memory, (data, method)) for method in METHODS]
        speedups = []
        for method in METHODS:
            jobs = [partial(fit_unmix, data, 0, method=method, n_threads=n) for n in (1, 2)]
            one, two = (measure_time(job, time_budget=3)[0] for job in jobs)
            speedups.append(f"{one / two:.2f}x")
        yield [
            name,
            *(f"{n_bytes / 2**20:.0f} MB" for n_bytes in [memory_bound, *peaks]),
            *speedups,
        ]


def run_benchmark() -> None:
    """Prints the table."""
    columns = [f"{metric}, {method}" for metric in ("Memory", "Two threads") for method in METHODS]
    print_table(
        "Memory beyond the input, and threads", ["Workload", "Bound", *columns], generate_rows()
    )
