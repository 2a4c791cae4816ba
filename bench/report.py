"""The time and file size of the HTML report."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import mne

import unmix
from bench import workloads
from bench.timing import format_seconds, measure_time, print_table


def measure_report(
    name: str, data: workloads.Array, montage: str = "", **options: int
) -> list[str]:
    """The cost of one report. With the labels of a montage, it draws scalp maps."""
    labels = mne.channels.make_standard_montage(montage).ch_names if montage else None
    ica = unmix.ICA().set_params(**options).fit(data)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "report.html"
        names = labels and labels[: data.shape[1]]
        write_time, _ = measure_time(
            lambda: ica.report(data, path, channel_names=names, sampling_rate=256)
        )
        return [name, format_seconds(write_time), f"{path.stat().st_size / 1e6:.2g} MB"]


def generate_rows() -> Iterator[list[str]]:
    """The real recording comes last, since it may be missing."""
    generate_data = workloads.generate_synthetic
    yield measure_report("2 channels, 200 samples", generate_data(2, 200))
    yield measure_report("3 channels, 20 million samples", generate_data(3, 20_000_000))
    yield measure_report(
        "64 channels for an hour at 256 Hz", generate_data(64, 921_600), "biosemi64"
    )
    yield measure_report(
        "256 channels, 200,000 samples", workloads.load_workload("wide"), "colin27_1005"
    )
    yield measure_report("1000 channels, 8000 samples", generate_data(1000, 8000), max_iter=1)
    yield measure_report(
        "64 channels of EEG, 80,000 samples", workloads.load_workload("eeg64"), "biosemi64"
    )


def run_benchmark() -> None:
    """Prints the table."""
    print_table("Report time and size", ["Recording", "Time", "Size"], generate_rows())
