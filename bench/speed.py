"""Complete fits against scikit-learn and python-picard, at equal quality."""

import statistics
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from bench import workloads
from bench.implementations import Implementation, fit_picard, fit_scikit_learn, fit_unmix
from bench.quality import compute_likelihood_gradient, compute_rotation_gradient, compute_sources
from bench.timing import format_ratio, format_seconds, measure_time, print_table
from bench.workloads import Array

# Seeds are added, up to five, until the baseline has used this many seconds on a workload.
BASELINE_TIME_BUDGET = 12
HEADER = [
    "Workload",
    "Baseline time",
    "Baseline gradient",
    "unmix time",
    "unmix gradient",
    "Speed-up",
]


@dataclass
class Comparison:
    """The times and gradients of one seed."""

    baseline_time: float
    baseline_gradient: float
    unmix_time: float
    unmix_gradient: float


def compare_scikit_learn(data: Array, seed: int, solver: str = "svd") -> Comparison:
    """`picard-o` runs to the gradient that scikit-learn stops at."""
    baseline_time, estimate = measure_time(
        partial(fit_scikit_learn, data, seed, whiten_solver=solver), time_budget=0.2
    )
    target_gradient = compute_rotation_gradient(compute_sources(estimate, data))
    for tol in target_gradient * 0.5 ** np.arange(6):
        unmix_time, estimate = measure_time(
            partial(fit_unmix, data, seed, method="picard-o", tol=tol), time_budget=0.2
        )
        reached = compute_rotation_gradient(compute_sources(estimate, data))
        if reached <= target_gradient:
            break
    return Comparison(baseline_time, target_gradient, unmix_time, reached)


def compare_picard(data: Array, seed: int, *, ortho: bool) -> Comparison:
    """Both run to 1e-7."""
    gradient = compute_rotation_gradient if ortho else compute_likelihood_gradient
    # The likelihood's gradient depends on the scale, which the canonical form would change.
    unmix_fit = partial(fit_unmix, method="picard-o" if ortho else "picard", canonical=ortho)
    implementations: list[Implementation] = [partial(fit_picard, ortho=ortho), unmix_fit]
    results = [
        measure_time(partial(implementation, data, seed), time_budget=0.2)
        for implementation in implementations
    ]
    return Comparison(
        *(
            x
            for time, estimate in results
            for x in (time, gradient(compute_sources(estimate, data)))
        )
    )


def compute_median_comparison(compare: Callable[[int], Comparison]) -> Comparison:
    """Each figure's median over seeds."""
    comparisons: list[Comparison] = []
    while (
        len(comparisons) < 5
        and sum(item.baseline_time for item in comparisons) < BASELINE_TIME_BUDGET
    ):
        comparisons.append(compare(len(comparisons)))
    return Comparison(*np.median([list(vars(item).values()) for item in comparisons], axis=0))


def generate_rows(comparisons: Iterable[tuple[str, Comparison]]) -> Iterator[list[object]]:
    """A row for each workload, and the geometric mean."""
    ratios = []
    for name, comparison in comparisons:
        ratios.append(comparison.baseline_time / comparison.unmix_time)
        baseline_cells = [
            format_seconds(comparison.baseline_time),
            f"{comparison.baseline_gradient:.0e}",
        ]
        yield [
            name,
            *baseline_cells,
            format_seconds(comparison.unmix_time),
            f"{comparison.unmix_gradient:.0e}",
            format_ratio(ratios[-1]),
        ]
    yield ["mean", "", "", "", "", format_ratio(statistics.geometric_mean(ratios))]


def measure_adaptive(baseline_times: dict[str, float]) -> Iterator[list[object]]:
    """The default method against the times that scikit-learn's defaults took."""
    ratios = []
    for name, baseline_time in baseline_times.items():
        jobs = [partial(fit_unmix, workloads.load_workload(name), seed) for seed in range(3)]
        unmix_time = statistics.median(measure_time(job, time_budget=0.2)[0] for job in jobs)
        ratios.append(baseline_time / unmix_time)
        yield [name, format_seconds(unmix_time), format_ratio(ratios[-1])]
    yield ["mean", "", format_ratio(statistics.geometric_mean(ratios))]


def compare_defaults() -> None:
    """Prints the two tables against scikit-learn's defaults."""
    load_data = workloads.load_workload
    comparisons = {
        name: compute_median_comparison(partial(compare_scikit_learn, load_data(name)))
        for name in workloads.WORKLOADS
    }
    print_table(
        "picard-o against scikit-learn's defaults", HEADER, generate_rows(comparisons.items())
    )
    print_table(
        "adaptive against scikit-learn's defaults",
        ["Workload", "unmix", "Speed-up"],
        measure_adaptive(
            {name: comparison.baseline_time for name, comparison in comparisons.items()}
        ),
    )


def run_benchmark() -> None:
    """Prints a table for each baseline."""
    compare_defaults()
    load_data = workloads.load_workload
    tuned = (
        (
            name,
            compute_median_comparison(
                partial(compare_scikit_learn, load_data(name).astype("f4"), solver="eigh")
            ),
        )
        for name in workloads.WORKLOADS
    )
    print_table("picard-o against scikit-learn with float32 and eigh", HEADER, generate_rows(tuned))
    for method, ortho in [("picard-o", True), ("picard", False)]:
        real = (
            (name, compute_median_comparison(partial(compare_picard, load_data(name), ortho=ortho)))
            for name in ("audio", "eeg32", "eeg64")
        )
        print_table(f"{method} against python-picard", HEADER, generate_rows(real))
