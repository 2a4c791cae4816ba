"""Streaming against memory, Dask against threads, and growth with the samples.

It writes up to 9 GB into TMPDIR, or else /var/tmp, and needs 8 GB of memory.
"""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

import unmix
from bench.program import PROGRAM, measure_command
from bench.timing import format_seconds, measure_time, print_table
from bench.workloads import Array, draw_sources, load_workload

CHANNEL_COUNT = 64
BLOCK_SAMPLES = 250_000
MEMORY_LIMIT_BYTES = 400_000_000


def generate_block(index: int) -> Array:
    """A segment of one long recording: new sources for each index, and the same mixing."""
    sources = draw_sources(np.random.default_rng([1, index]), CHANNEL_COUNT, BLOCK_SAMPLES)
    return sources @ np.random.default_rng(0).normal(size=(CHANNEL_COUNT, CHANNEL_COUNT))


def write_header(file: BinaryIO, n_samples: int) -> None:
    """Its length is the same for any count."""
    header = {"descr": "<f8", "fortran_order": False, "shape": (n_samples, CHANNEL_COUNT)}
    np.lib.format.write_array_header_1_0(file, header)


def truncate_file(path: Path, n_samples: int) -> None:
    """Keeps the leading samples of a file."""
    with path.open("r+b") as file:
        write_header(file, n_samples)
        file.truncate(file.tell() + 8 * CHANNEL_COUNT * n_samples)


def write_file(path: Path, n_samples: int) -> Path:
    """An NPY file of float64."""
    with path.open("wb") as file:
        write_header(file, n_samples)
        for index in range(n_samples // BLOCK_SAMPLES):
            generate_block(index).tofile(file)
    return path


def measure_fit(
    path: Path, *arguments: str, memory_limit: int | None = None
) -> tuple[float, int, NDArray[Any]]:
    """`measure_command` for a fit alone, and the unmixing matrix."""
    out = path.with_suffix(".out")
    measured = measure_command(
        "fit",
        path,
        "-o",
        out,
        "--sources",
        "none",
        "--no-report",
        *arguments,
        memory_limit=memory_limit,
    )
    return *measured, np.array(json.loads((out / "model.json").read_text())["unmixing"])


def drop_from_cache(path: Path) -> None:
    """Makes the next read of a file go to the disk."""
    with path.open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def fit_from_disk(path: Path) -> float:
    """The time of a streamed fit whose files can't stay cached, as in a small container."""
    os.sync()
    arguments = [
        "-o",
        str(path.with_suffix(".out")),
        "--sources=none",
        "--no-report",
        "--memory=256M",
    ]
    start = time.perf_counter()
    with subprocess.Popen([PROGRAM, "fit", path, "--quiet", *arguments]) as fit:
        while fit.poll() is None:
            # The scratch file has no name, but its descriptor does. One may close at any time.
            with suppress(OSError):
                for item in [path, *filter(Path.is_file, Path(f"/proc/{fit.pid}/fd").iterdir())]:
                    drop_from_cache(item)
            time.sleep(0.1)
    if fit.returncode != 0:
        raise RuntimeError("the fit failed")
    return time.perf_counter() - start


def measure_streaming(path: Path) -> Iterator[list[object]]:
    """The fit in memory and under the memory limit, then the other steps under that limit."""
    in_memory_time, in_memory_peak, expected = measure_fit(path)
    yield ["`fit` in memory", format_seconds(in_memory_time), in_memory_peak, ""]
    streamed_time, peak, estimate = measure_fit(
        path, "--memory", "256M", memory_limit=MEMORY_LIMIT_BYTES
    )
    same = "bit-identical" if np.array_equal(estimate, expected) else "DIFFERENT RESULT"
    yield [
        "`fit --memory 256M`",
        format_seconds(streamed_time),
        peak,
        f"{streamed_time / in_memory_time:.2f}x, {same}",
    ]
    model, out = path.with_suffix(".out"), path.with_name("written.npy")
    for name, arguments in {
        "the same, with the report": ["fit", path, "-o", model, "--sources=none", "--memory=256M"],
        "`apply`": ["apply", model, path, "-o", out],
        "`clean`": ["clean", model, path, "--remove", "0", "-o", out],
    }.items():
        elapsed, peak = measure_command(*arguments, memory_limit=MEMORY_LIMIT_BYTES)
        out.unlink(missing_ok=True)
        yield [name, format_seconds(elapsed), peak, ""]
    elapsed = fit_from_disk(path)
    yield [
        "`fit --memory 256M`, with the cache dropped",
        format_seconds(elapsed),
        "",
        f"{elapsed / in_memory_time:.2f}x",
    ]


def measure_growth(path: Path) -> Iterator[list[object]]:
    """Leading parts of one file, so that they differ in nothing but length."""
    values = np.load(path, mmap_mode="r")
    part = path.with_name("part.npy")
    np.save(part, values[: len(values) // 10])
    for file, count in ((part, len(values) // 10), (path, len(values))):
        in_memory_time, in_memory_peak, _ = min(
            (measure_fit(file) for _ in range(2)), key=lambda item: item[0]
        )
        streamed_time, peak, _ = measure_fit(file, "--memory", "256M")
        yield [
            f"{count // 10**6}M",
            format_seconds(in_memory_time),
            in_memory_peak,
            format_seconds(streamed_time),
            peak,
        ]


def measure_dask() -> Iterator[list[object]]:
    """Both sides start with the data in memory, and each worker with half of it."""
    import dask.array as da
    from distributed import Client, LocalCluster, wait

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as cluster,
        Client(cluster) as client,
    ):
        names = cycle(client.nthreads())
        blocks = [
            client.submit(generate_block, index, workers=[next(names)]) for index in range(16)
        ]
        data = da.vstack(
            [da.from_delayed(item, (BLOCK_SAMPLES, CHANNEL_COUNT), float) for item in blocks]
        )
        data = data.persist()
        wait(data)
        values = data.compute()
        for method in ("adaptive", "picard-o"):
            unmix.ICA(method=method).fit(data)  # The workers import the package.
            threads, expected = measure_time(
                partial(unmix.ICA(method=method, n_threads=2).fit, values), 9
            )
            workers, estimate = measure_time(partial(unmix.ICA(method=method).fit, data), 9)
            min_correlation = np.abs(estimate.components_ @ expected.mixing_).max(axis=1).min()
            times = [format_seconds(threads), format_seconds(workers), f"{workers / threads:.2f}x"]
            yield [method, *times, f"{min_correlation:.8f}"]


def time_cuda() -> None:
    """Times CPU and CUDA fits, or prints the error if no GPU is available."""
    try:
        unmix.ICA(device="cuda").fit(generate_block(0))
    except unmix.OptionError as error:
        print(f"\nCUDA: skipped; {error}")
        return
    rows = [
        [method]
        + [
            format_seconds(
                measure_time(
                    partial(unmix.ICA(method=method, device=device).fit, load_workload("long"))
                )[0]
            )
            for device in ("cpu", "cuda")
        ]
        for method in ("adaptive", "picard-o")
    ]
    print_table("64 x 1M on a warm GPU", ["Method", "CPU", "CUDA"], rows)


def run_benchmark() -> None:
    """Prints the tables."""
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as directory:
        path = write_file(Path(directory, "data.npy"), 10_000_000)
        header = ["Samples", "In memory", "Peak MB", "`--memory 256M`", "Peak MB"]
        print_table("Time and memory by sample count, at 64 channels", header, measure_growth(path))
        truncate_file(path, 8_000_000)
        header = ["Step", "Time", "Peak MB", "Relative time"]
        print_table(
            "A 4.1 GB file under an address-space limit of 400 MB", header, measure_streaming(path)
        )
    header = ["Method", "Two threads", "Two workers", "Ratio", "Min correlation"]
    print_table("Dask at 64 x 4M", header, measure_dask())
    time_cuda()
