"""Reading a large file into a float64 array, against the fastest baseline for each format."""

import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import polars as pl
import pyarrow.csv
import scipy.io
import soundfile

import unmix
from bench import workloads
from bench.program import measure_command
from bench.timing import format_ratio, format_seconds, print_table

Readers = dict[str, Callable[[Path], workloads.Array]]


def read_with_mne(path: Path) -> workloads.Array:
    """`get_data` would add a copy, so this takes the array that MNE has loaded."""
    return np.asarray(mne.io.read_raw(path, preload=True, verbose="error")._data.T)


def make_table_readers(separator: str = ",", decimal: str = ".") -> Readers:
    """Each with its default parser, and on every core."""

    def read_with_pyarrow(path: Path) -> workloads.Array:
        table = pyarrow.csv.read_csv(
            path,
            parse_options=pyarrow.csv.ParseOptions(delimiter=separator),
            convert_options=pyarrow.csv.ConvertOptions(decimal_point=decimal),
        )
        return np.asarray(table.to_pandas())

    return {
        "pandas": lambda path: pd.read_csv(path, sep=separator, decimal=decimal).to_numpy(),
        "polars": lambda path: pl.read_csv(
            path, separator=separator, decimal_comma=decimal == ","
        ).to_numpy(),
        "pyarrow": read_with_pyarrow,
    }


def make_files(directory: Path) -> Iterator[tuple[str, Path, Readers]]:
    """Each file is written just before it is read, so it comes from the page cache."""
    data = workloads.generate_synthetic(64, 500_000)
    source = directory / "long.npy"
    for order, array in [("Fortran", np.asfortranarray(data)), ("C", data)]:
        np.save(source, array)
        yield f"NPY, 64 x 500k, {order} order", source, {"NumPy": np.load}
    for name, extension in [("EDF", "edf"), ("BDF", "bdf"), ("BrainVision", "vhdr")]:
        path = directory / f"long.{extension}"
        measure_command("convert", source, "--rate", 500, "-o", path)
        yield f"{name}, 64 x 500k", path, {"MNE": read_with_mne}

    path = directory / "long.mat"
    for name, array, is_compressed in [
        ("500k", data, False),
        ("50k, compressed", data[:50_000], True),
    ]:
        scipy.io.savemat(path, {"x": array}, do_compression=is_compressed)
        yield f"MAT, 64 x {name}", path, {"SciPy": lambda path: scipy.io.loadmat(path)["x"]}

    path = directory / "table.csv"
    for name, values in [("17 digits", data[:100_000]), ("4 decimals", data[:100_000].round(4))]:
        pl.DataFrame(values).write_csv(path)
        yield f"CSV, 64 x 100k, {name}", path, make_table_readers()
    path.write_text(path.read_text().translate(str.maketrans(",.", ";,")))
    yield "the same with decimal commas", path, make_table_readers(";", ",")
    pl.DataFrame((data[:100_000].reshape(-1, 4) * 100).astype(int)).write_csv(path)
    yield "CSV, 4 x 1.6M, integers", path, make_table_readers()

    for name in ("WAV", "FLAC"):
        path = directory / f"sound.{name.lower()}"
        soundfile.write(path, data.reshape(-1, 8) / 100, 48_000)
        yield f"{name}, 8 x 4M, 16 bits", path, {"soundfile": lambda path: soundfile.read(path)[0]}


def measure_min_time(read: Callable[[Path], object], path: Path) -> float:
    """The minimum of 5 runs, since page fault times vary on a virtual machine."""
    return min(timeit.repeat(partial(read, path), number=1, repeat=5))


def generate_rows(directory: Path) -> Iterator[list[str]]:
    """Both sides must read the same values; MNE gives them in volts."""
    for name, path, baselines in make_files(directory):
        signals, unmix_time = unmix.read(path), measure_min_time(unmix.read, path)
        times = []
        for baseline, read in baselines.items():
            values, baseline_time = read(path), measure_min_time(read, path)
            scale = np.abs(values[:100]).sum() / np.abs(signals.data[:100]).sum()
            subsample = signals.data[::1000] * scale
            np.testing.assert_allclose(subsample, values[::1000], atol=1e-6 * scale)
            times.append((baseline_time, baseline))
        listed = ", ".join(
            f"{baseline} {format_seconds(baseline_time)}"
            for baseline_time, baseline in sorted(times)
        )
        yield [name, format_seconds(unmix_time), listed, format_ratio(min(times)[0] / unmix_time)]


def run_benchmark() -> None:
    """Prints the table."""
    with tempfile.TemporaryDirectory() as directory:
        print_table(
            "Reading", ["File", "unmix", "Baselines", "Speed-up"], generate_rows(Path(directory))
        )
