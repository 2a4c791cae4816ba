"""FastICA's other contrasts, and deflation, against scikit-learn's from the same start."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.decomposition import FastICA

import unmix
from bench import workloads
from bench.python_peers import fit_estimator
from bench.timing import format_ratio, format_seconds, measure_time, print_table

VARIANTS = {
    "deflation": {"algorithm": "deflation"},
    "exp": {"fun": "exp"},
    "cube": {"fun": "cube"},
}


def generate_workloads() -> Iterator[tuple[str, workloads.Array]]:
    """The real recordings come last, since they may be missing."""
    yield "16 x 100,000", workloads.generate_synthetic(16, 100_000)
    for name in ("audio", "eeg32"):
        yield name, workloads.load_workload(name)


def generate_rows() -> Iterator[list[object]]:
    """The last column compares each source with the baseline's source of the same index."""
    for name, data in generate_workloads():
        for variant, parameters in VARIANTS.items():
            (baseline_time, baseline), (unmix_time, estimator_fit) = (
                measure_time(
                    partial(fit_estimator, estimator, data, random_state=0, **parameters),
                    time_budget=0.2,
                )
                for estimator in (FastICA, unmix.FastICA)
            )
            min_correlation = np.mean(
                baseline.transform(data) * estimator_fit.transform(data), axis=0
            ).min()
            times = [
                format_seconds(baseline_time),
                format_seconds(unmix_time),
                format_ratio(baseline_time / unmix_time),
            ]
            yield [
                name,
                variant,
                *times,
                f"{baseline.n_iter_}, {estimator_fit.n_iter_}",
                f"{min_correlation:.6f}",
            ]


def run_benchmark() -> None:
    """Prints the table."""
    header = [
        "Workload",
        "Variant",
        "scikit-learn",
        "unmix",
        "Speed-up",
        "Iterations",
        "Min correlation",
    ]
    print_table("Variants of FastICA", header, generate_rows())
