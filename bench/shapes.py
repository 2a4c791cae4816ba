"""Each step against its fastest baseline, on shapes, dtypes and layouts not used for tuning."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import FastICA

import unmix
from bench import workloads
from bench.timing import format_ratio, measure_time, print_table

Table = NDArray[Any]

LAYOUTS: dict[str, Callable[[Table], Table]] = {
    "float64": lambda data: data,
    "float32": lambda data: data.astype(np.float32),
    "int16": lambda data: (data * (30_000 / np.abs(data).max())).astype(np.int16),
    "Fortran": np.asfortranarray,
    "float32, Fortran": lambda data: np.asfortranarray(data, np.float32),
    "strided": lambda data: np.repeat(data, 2, axis=1)[:, ::2],
}

# Channels, samples, components, layout.
CASES = [
    (2, 200, 2, "float64"),
    (2, 5_000_000, 2, "float32"),
    (3, 700_000, 3, "int16"),
    (21, 3_000, 21, "float32"),
    (21, 300_000, 21, "strided"),
    (21, 300_000, 21, "float32"),
    (67, 150_000, 67, "Fortran"),
    (67, 150_000, 67, "float32"),
    (300, 30_000, 300, "float32"),
    (300, 30_000, 300, "float32, Fortran"),
    (1000, 8_000, 1000, "float32"),
    (1000, 20_000, 30, "float64"),
    (5000, 3_000, 20, "float32"),
]


def make_data(n_channels: int, n_samples: int, n_sources: int) -> Table:
    """With fewer sources than channels, each channel has noise of its own."""
    data = workloads.generate_synthetic(n_sources, n_samples)
    if n_sources == n_channels:
        return data
    rng = np.random.default_rng(1)
    patterns = np.linalg.qr(rng.normal(size=(n_channels, n_sources)))[0]
    return np.asarray(data @ patterns.T + 0.01 * rng.normal(size=(n_samples, n_channels)))


def measure_speedup(baseline_job: Callable[[], object], unmix_job: Callable[[], object]) -> str:
    """The formatted speed-up of `unmix_job` over `baseline_job`."""
    return format_ratio(
        measure_time(baseline_job, time_budget=0.15)[0]
        / measure_time(unmix_job, time_budget=0.15)[0]
    )


def measure_case(n_channels: int, n_samples: int, n_components: int, layout: str) -> list[object]:
    """scikit-learn uses the faster of its two whitening solvers."""
    data = LAYOUTS[layout](make_data(n_channels, n_samples, n_components))
    # Hundreds of sources don't converge on so few samples, so both sides get the same steps.
    limit = {"max_iter": 10} if n_components >= 300 else {}
    solver = "eigh" if n_samples > n_channels else "svd"
    baseline = FastICA(n_components, whiten_solver=solver, random_state=0, **limit)
    # It can't centre integers.
    baseline_time = measure_time(
        lambda: baseline.fit(data.astype("f4") if layout == "int16" else data), 0.15
    )[0]
    cells: list[object] = [f"{n_channels} x {n_samples}", n_components, layout]
    for method in ("fastica", "adaptive"):
        ica = unmix.ICA(n_components, method).set_params(**limit)
        cells.append(
            format_ratio(baseline_time / measure_time(partial(ica.fit, data), time_budget=0.15)[0])
        )
    sources = ica.transform(data)
    baseline_sources = baseline.transform(data)

    def remove_first_component() -> object:
        components = baseline.transform(data)
        components[:, 0] = 0
        return baseline.inverse_transform(components)

    return [
        *cells,
        measure_speedup(partial(baseline.transform, data), partial(ica.transform, data)),
        measure_speedup(
            partial(baseline.inverse_transform, baseline_sources),
            partial(ica.inverse_transform, sources),
        ),
        measure_speedup(remove_first_component, partial(ica.remove, data, [0])),
    ]


def generate_rows() -> Iterator[list[object]]:
    """One row for each case."""
    return (measure_case(*case) for case in CASES)


def run_benchmark() -> None:
    """Prints the table."""
    steps = ["fit, fastica", "fit, adaptive", "transform", "inverse_transform", "remove"]
    print_table(
        "Speed-up over scikit-learn", ["Data", "Components", "Layout", *steps], generate_rows()
    )
