"""The Python interfaces against the packages that they replace."""

import statistics
from collections.abc import Iterator
from functools import partial
from typing import Any

import mne
from sklearn.decomposition import FastICA

import unmix
from bench import workloads
from bench.timing import format_ratio, format_seconds, measure_time, print_table
from bench.workloads import Array

SEEDS = range(5)


def fit_estimator(estimator: Any, data: Array, **parameters: Any) -> Any:
    """Constructs `estimator` with `parameters`, and fits it to `data`."""
    return estimator(**parameters).fit(data)


def measure_drop_in_fits() -> Iterator[list[object]]:
    """Complete fits from one seed, so that both sides take the same iterations."""
    ratios = []
    for name in workloads.WORKLOADS:
        data = workloads.load_workload(name)
        # On the patches neither converges, and scikit-learn's 200 iterations take a minute.
        limit = 50 if name == "patches" else 200
        (baseline_time, baseline), (unmix_time, unmix_fit) = (
            measure_time(partial(fit_estimator, estimator, data, random_state=0, max_iter=limit))
            for estimator in (FastICA, unmix.FastICA)
        )
        ratios.append(baseline_time / unmix_time)
        yield [
            name,
            format_seconds(unmix_time),
            f"{baseline.n_iter_}, {unmix_fit.n_iter_}",
            format_ratio(ratios[-1]),
        ]
    yield ["mean", "", "", format_ratio(statistics.geometric_mean(ratios))]


def measure_small_fits() -> Iterator[list[object]]:
    """Medians over seeds, for the data and the start."""
    estimators = [FastICA, unmix.FastICA, partial(unmix.ICA, method="fastica"), unmix.ICA]
    for n_channels, n_samples in [(2, 5000), (10, 1000)]:
        times = []
        for seed in SEEDS:
            data = workloads.generate_synthetic(n_channels, n_samples, seed)
            jobs = [
                partial(fit_estimator, estimator, data, random_state=seed)
                for estimator in estimators
            ]
            times.append([measure_time(job, time_budget=0.1)[0] for job in jobs])
        baseline_time, *unmix_times = map(statistics.median, zip(*times, strict=True))
        cells = [
            f"{format_seconds(time)}, {format_ratio(baseline_time / time)}" for time in unmix_times
        ]
        yield [f"{n_channels} x {n_samples}", format_seconds(baseline_time), *cells]


def measure_mne_fits() -> Iterator[list[object]]:
    """From a Raw to a fitted `mne.preprocessing.ICA`."""
    mne.set_log_level("error")
    raw = mne.io.RawArray(
        workloads.load_workload("eeg64").T.copy(), mne.create_info(64, 160, "eeg")
    )
    raw.set_eeg_reference()
    baseline_time, baseline = measure_time(
        lambda: mne.preprocessing.ICA(method="picard", random_state=0).fit(raw)
    )
    yield ["MNE, picard", baseline.n_components_, format_seconds(baseline_time), ""]
    for method in ("adaptive", "picard-o"):
        unmix_time, unmix_fit = measure_time(partial(unmix.mne.fit, raw, method=method))
        yield [
            f"unmix.mne.fit, {method}",
            unmix_fit.n_components_,
            format_seconds(unmix_time),
            format_ratio(baseline_time / unmix_time),
        ]


def run_benchmark() -> None:
    """Prints the three tables."""
    print_table(
        "Small fits",
        ["Data", "scikit-learn", "unmix.FastICA", 'ICA(method="fastica")', "ICA()"],
        measure_small_fits(),
    )
    print_table(
        "eeg64 with an average reference, through MNE",
        ["Fit", "Components", "Time", "Speed-up"],
        measure_mne_fits(),
    )
    print_table(
        "unmix.FastICA against scikit-learn's",
        ["Workload", "unmix", "Iterations (baseline, unmix)", "Speed-up"],
        measure_drop_in_fits(),
    )
