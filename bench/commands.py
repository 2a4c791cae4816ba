"""End-to-end runs of the command, against the same job in a running Python process."""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import edfio
import numpy as np
import polars as pl
import pybv
import soundfile
from scipy import signal
from sklearn.decomposition import FastICA

from bench.program import PROGRAM, measure_command
from bench.timing import COOLDOWN_SECONDS, format_ratio, format_seconds, measure_time, print_table
from bench.workloads import Array, generate_synthetic

RATE = 500
SHAPES = [(3, 4_000_000), (67, 200_000)]
N_REPEATS = 3


class BaselineJobs:
    """Each job as a NumPy user would write it, from the file `source` to the file `out`."""

    def __init__(self, source: Path, model_file: Path) -> None:
        self.source = source
        model = json.loads(model_file.read_text())
        self.mean, self.unmixing, self.mixing = (
            np.array(model[key]) for key in ("mean", "unmixing", "mixing")
        )

    def load_data(self) -> Array:
        """Reads `source`, CSV or NPY, with the fastest reader for its format."""
        is_table = self.source.suffix == ".csv"
        return np.asarray(pl.read_csv(self.source).to_numpy() if is_table else np.load(self.source))

    def convert_file(self, out: Path) -> None:
        """Writes the values as they are."""
        save_array(self.load_data(), out)

    def apply_model(self, out: Path) -> None:
        """Writes the sources."""
        save_array((self.load_data() - self.mean) @ self.unmixing.T, out)

    def apply_filtered(self, out: Path) -> None:
        """Writes the sources after a 1 Hz high-pass, forwards and backwards."""
        sections = signal.butter(4, 1, "highpass", fs=RATE, output="sos")
        filtered = signal.sosfiltfilt(sections, self.load_data(), axis=0)
        save_array((filtered - self.mean) @ self.unmixing.T, out)

    def remove_component(self, out: Path) -> None:
        """Writes the data without its first component."""
        data = self.load_data()
        save_array(data - np.outer((data - self.mean) @ self.unmixing[0], self.mixing[:, 0]), out)

    def mix_channels(self, out: Path) -> None:
        """Writes a mixture of the channels, each at unit variance."""
        data = self.load_data()
        save_array(data @ (self.mixing / data.std(axis=0)).T, out)

    def fit_model(self, out: Path) -> None:
        """Writes the sources that FastICA finds with its defaults."""
        save_array(FastICA(random_state=0).fit_transform(self.load_data()), out)


def save_array(data: Array, path: Path) -> None:
    """Writes `data` with the fastest known writer for the format of `path`."""
    if path.suffix == ".npy":
        np.save(path, data)
    elif path.suffix == ".csv":
        pl.DataFrame(data).write_csv(path)
    elif path.suffix == ".wav":
        soundfile.write(path, data, RATE, "FLOAT")
    elif path.suffix == ".edf":
        edfio.Edf([edfio.EdfSignal(channel, RATE) for channel in data.T]).write(path)
    else:
        names = [f"x{channel}" for channel in range(data.shape[1])]
        pybv.write_brainvision(
            data=data.T, sfreq=RATE, ch_names=names, fname_base=path.stem, folder_out=path.parent
        )


def compare_command(
    arguments: list[object], baseline: Callable[[Path], None], out: Path
) -> list[str]:
    """The minimum time of up to `N_REPEATS` runs of each side, each into an empty directory."""

    def time_baseline() -> tuple[float, int]:
        start = time.perf_counter()
        baseline(out)
        return time.perf_counter() - start, 0

    def measure_best_run(job: Callable[[], tuple[float, int]]) -> tuple[float, int]:
        time.sleep(COOLDOWN_SECONDS)
        runs: list[tuple[float, int]] = []
        while len(runs) < N_REPEATS and sum(duration for duration, _ in runs) < 2:
            out.parent.mkdir()
            runs.append(job())
            shutil.rmtree(out.parent)
        return min(runs)

    target = out.parent if arguments[0] == "fit" else out
    unmix_time, memory = measure_best_run(
        partial(measure_command, *arguments, "--rate", RATE, "-o", target)
    )
    baseline_time, _ = measure_best_run(time_baseline)
    return [
        format_seconds(unmix_time),
        f"{memory} MB",
        format_seconds(baseline_time),
        format_ratio(baseline_time / unmix_time),
    ]


def measure_commands(n_channels: int, n_samples: int, directory: Path) -> Iterator[list[str]]:
    """The input is an NPY file of float64, or a quarter of it as a table."""
    data = generate_synthetic(n_channels, n_samples)
    source, table, model = directory / "x.npy", directory / "x.csv", directory / "model.json"
    np.save(source, data)
    save_array(data[: n_samples // 4].round(4), table)
    measure_command("fit", source, "--rate", RATE, "--highpass", 1, "--no-report", "-o", directory)
    baselines, table_baselines = BaselineJobs(source, model), BaselineJobs(table, model)
    apply, remove = ["apply", model, source], ["--remove", 0]
    jobs: list[tuple[str, str, list[object], Callable[[Path], None], str]] = [
        ("`convert` to NPY", "NumPy", ["convert", source], baselines.convert_file, "npy"),
        ("`convert` to CSV", "polars", ["convert", source], baselines.convert_file, "csv"),
        ("`convert` to EDF", "edfio", ["convert", source], baselines.convert_file, "edf"),
        ("`convert` to BrainVision", "pybv", ["convert", source], baselines.convert_file, "vhdr"),
        ("`convert` to WAV", "soundfile", ["convert", source], baselines.convert_file, "wav"),
        ("`apply`", "NumPy", apply, baselines.apply_model, "npy"),
        ("`apply --filtered`", "SciPy", [*apply, "--filtered"], baselines.apply_filtered, "npy"),
        ("`clean`", "NumPy", ["clean", model, source, *remove], baselines.remove_component, "npy"),
        (
            "`clean`, CSV",
            "polars",
            ["clean", model, table, *remove],
            table_baselines.remove_component,
            "csv",
        ),
        ("`mix`", "NumPy", ["mix", source], baselines.mix_channels, "npy"),
        ("`fit`, with its report", "scikit-learn", ["fit", source], baselines.fit_model, "npy"),
    ]
    for job, baseline_name, arguments, baseline, extension in jobs:
        unmix_cell, memory, *baseline_cells = compare_command(
            arguments, baseline, directory / "out" / f"y.{extension}"
        )
        yield [job, unmix_cell, memory, baseline_name, *baseline_cells]


def measure_startup(directory: Path) -> Iterator[list[str]]:
    """Times commands that are dominated by process startup."""
    table = directory / "small.csv"
    save_array(generate_synthetic(3, 200), table)
    runs: dict[str, list[object]] = {
        "`unmix --version`": ["--version"],
        "`info` on a table of 3 x 200": ["info", table],
        "`fit` on it, with its report": ["fit", table, "-o", directory / "small"],
    }

    def start_program(arguments: list[object]) -> None:
        subprocess.run([PROGRAM, *map(str, arguments)], check=True, capture_output=True)
        shutil.rmtree(directory / "small", ignore_errors=True)

    for name, arguments in runs.items():
        yield [name, format_seconds(measure_time(partial(start_program, arguments))[0])]


def run_benchmark() -> None:
    """Prints a table for the startup time, and one for each shape."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        print_table("Startup time", ["Command", "Time"], measure_startup(directory))
        for shape in SHAPES:
            header = ["Command", "Time", "Peak memory", "Baseline", "Baseline time", "Speed-up"]
            print_table(
                "Commands on {} x {:,}".format(*shape), header, measure_commands(*shape, directory)
            )
