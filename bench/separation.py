"""The separation quality of the default method and of the baselines."""

import statistics
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from bench import bach_jordan, workloads
from bench.implementations import FAST_IMPLEMENTATIONS, Implementation, fit_unmix
from bench.quality import compute_amari_error, compute_information_reduction
from bench.timing import measure_time, print_table

EEG_IMPLEMENTATIONS: dict[str, Implementation] = {
    **FAST_IMPLEMENTATIONS,
    "unmix, picard-o": partial(fit_unmix, method="picard-o"),
}


def compute_mean_amari_error(
    implementation: Implementation, shape: tuple[int, int], seeds: Iterable[int]
) -> float:
    """Over Bach and Jordan's mixtures of this many sources and samples."""
    draws = ((seed, *bach_jordan.generate_mixture(*shape, seed)) for seed in seeds)
    return statistics.mean(
        compute_amari_error(implementation(data, seed), mixing, data)
        for seed, data, mixing in draws
    )


def measure_bach_jordan() -> Iterator[list[object]]:
    """Small mixtures have a higher variance, so they get more draws."""
    table = []
    for shape, published in bach_jordan.PUBLISHED_ERRORS.items():
        seeds = range(3200 // shape[0] ** 2 + 20)
        table.append(
            [
                published,
                *(compute_mean_amari_error(c, shape, seeds) for c in FAST_IMPLEMENTATIONS.values()),
            ]
        )
        yield [f"{shape[0]} x {shape[1]}", len(seeds), *(f"{error:.1f}" for error in table[-1])]
    means = map(statistics.geometric_mean, zip(*table, strict=True))
    yield ["mean", "", *(f"{error:.1f}" for error in means)]


def score_on_eeg(
    implementation: Implementation, seeds: Iterable[int]
) -> tuple[float, float, float]:
    """Medians of the time, the reduction, and the reduction on blocks excluded from the fit."""
    data = workloads.load_workload("eeg32")
    is_fitted = np.arange(len(data)) // 256 % 2 == 0
    scores = []
    for seed in seeds:
        time, unmixing = measure_time(partial(implementation, data, seed), time_budget=0.2)
        held_out = compute_information_reduction(
            implementation(data[is_fitted], seed), data[~is_fitted]
        )
        scores.append((time, compute_information_reduction(unmixing, data), held_out))
    time, in_sample, held_out = np.median(scores, axis=0)
    return time, in_sample, held_out


def print_eeg_table(scores: dict[str, tuple[float, float, float]]) -> None:
    """Prints the results of `score_on_eeg`, except the times, which bench/speed.py reports."""
    print_table(
        "Mutual information reduction on eeg32, in nats per sample",
        ["Method", "All samples", "Held out"],
        ([name, f"{a:.3f}", f"{b:.3f}"] for name, (_, a, b) in scores.items()),
    )


def compute_demo_error(implementation: Implementation) -> float:
    """The Amari error on the sine and the square wave of every tutorial."""
    time = np.linspace(0, 8, 5000)
    sources = np.column_stack([np.sin(2 * time), np.sign(np.sin(3 * time))])
    mixing = np.array([[1, 1], [0.5, 2]])
    data = sources / sources.std(axis=0) @ mixing.T
    return compute_amari_error(implementation(data, 0), mixing, data)


def run_benchmark() -> None:
    """Prints the three tables."""
    print_table(
        "Amari error x 100 on Bach and Jordan's benchmark",
        ["Sources x samples", "Draws", "KGV, as published", *FAST_IMPLEMENTATIONS],
        measure_bach_jordan(),
    )
    errors = [
        f"{compute_demo_error(implementation):.2f}"
        for implementation in FAST_IMPLEMENTATIONS.values()
    ]
    print_table(
        "Amari error x 100 on a sine and a square wave", list(FAST_IMPLEMENTATIONS), [errors]
    )
    print_eeg_table(
        {name: score_on_eeg(item, range(5)) for name, item in EEG_IMPLEMENTATIONS.items()}
    )
