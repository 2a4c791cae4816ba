"""Stability analysis: the accuracy of each measure, and the cost of 100 runs."""

import statistics
from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from sklearn.decomposition import FastICA

import unmix
from bench.timing import format_ratio, format_seconds, measure_time, print_table
from bench.workloads import Array, get_data_path, load_workload

N_RUNS = 100
METHODS = ("adaptive", "picard-o")


def compute_correlations(first: Array, second: Array) -> Array:
    """The absolute correlation of each column of `first` with each of `second`."""
    return np.abs(np.corrcoef(first.T, second.T)[: first.shape[1], first.shape[1] :])


def generate_mixture(seed: int, n_samples: int = 5000) -> tuple[Array, Array]:
    """Four non-Gaussian sources, then three Gaussian ones, and their mixture."""
    rng = np.random.default_rng(seed)
    draws = [rng.laplace] * 3 + [rng.uniform] + [rng.normal] * 3
    sources = np.column_stack([draw(size=n_samples) for draw in draws])
    return sources, sources @ rng.normal(size=(7, 7))


def compute_stability_indices(method: str, seed: int) -> tuple[Array, Array]:
    """The stability of the non-Gaussian and of the Gaussian components, from 20 runs."""
    sources, data = generate_mixture(seed)
    ica = unmix.ICA(method=method, n_runs=20, random_state=seed).fit(data)
    non_gaussian = compute_correlations(sources[:, :4], ica.transform(data)).argmax(axis=1)
    return ica.stability_[non_gaussian], np.delete(ica.stability_, non_gaussian)


def generate_noisy_mixture(n_sources: int, seed: int) -> Array:
    """Three channels for each source, with noise that differs by a factor of up to 30."""
    rng = np.random.default_rng(seed)
    mixing = rng.normal(size=(n_sources, 3 * n_sources))
    noise = rng.normal(size=(3000, 3 * n_sources)) * 30 ** rng.random(3 * n_sources) / 15
    return rng.laplace(size=(3000, n_sources)) @ mixing + noise


def estimate_component_count(data: Array) -> int:
    """The number of components that "auto" chooses."""
    return unmix.ICA("auto", "picard-o", tol=0.1).fit(data).n_components_


def compute_interference_ratios() -> Array:
    """For each pair of four smooth sources, the expected over the measured, in 100 replicates."""
    measured, expected = np.zeros((2, 4, 4))
    for seed in range(100):
        rng, size = np.random.default_rng(seed), 5000
        bimodal = rng.choice([-1.5, 1.5], size) + rng.normal(size=size)
        sources = np.column_stack(
            [rng.standard_t(5, size), rng.logistic(size=size), rng.gumbel(size=size), bimodal]
        )
        mixing = rng.normal(size=(4, 4))
        ica = unmix.ICA().fit(sources @ mixing.T)
        gains = (ica.components_ @ mixing * sources.std(axis=0)) ** 2
        order = gains.argmax(axis=0)
        measured += gains[order] / np.diag(gains[order])[:, None]
        expected += ica.interference()[np.ix_(order, order)]
    return np.asarray((expected / measured)[~np.eye(4, dtype=bool)])


def load_gene_tables() -> tuple[Array, Array]:
    """Genes x conditions for Staphylococcus aureus, and genes x the published components."""
    import pandas as pd

    expression, published = (
        pd.read_csv(get_data_path(f"genes/staph_{name}.csv"), index_col=0) for name in "XM"
    )
    return expression.to_numpy(), published.loc[expression.index].to_numpy()


def count_recovered(published: Array, sources: Array) -> int:
    """How many published components correlate above 0.7 with a source."""
    return int((compute_correlations(published, sources).max(axis=1) > 0.7).sum())


def _measure_run_times() -> Iterator[tuple[object, ...]]:
    for name, data, n_components in [
        ("eeg32", load_workload("eeg32"), 32),
        ("genes", load_gene_tables()[0], 60),
    ]:
        baselines = (FastICA(n_components, random_state=seed) for seed in range(5))
        baseline = statistics.median(
            measure_time(partial(item.fit, data), time_budget=0)[0] for item in baselines
        )
        for method in METHODS:
            unmix_time, ica = measure_time(
                partial(unmix.ICA(n_components, method, n_runs=N_RUNS).fit, data)
            )
            stable = f"{(ica.stability_ >= 0.8).sum()} of {n_components}"
            times = (
                format_seconds(unmix_time),
                f"{unmix_time / baseline:.1f}",
                format_ratio(N_RUNS * baseline / unmix_time),
            )
            yield name, method, *times, stable


def _measure_gene_modules() -> Iterator[tuple[object, ...]]:
    expression, published = load_gene_tables()
    for method in METHODS:
        for n_runs, resample in [(1, ""), (20, "blocks"), (20, "none")]:
            estimator = partial(unmix.ICA, 60, method, n_runs=n_runs, resample=resample or "none")
            fits = [estimator(random_state=seed).fit(expression) for seed in range(3)]
            recovered_counts = [
                count_recovered(published, ica.transform(expression)) for ica in fits
            ]
            stable = [(ica.stability_ >= 0.8).sum() for ica in fits if n_runs > 1]
            yield (
                method,
                n_runs,
                resample,
                *(", ".join(map(str, item)) for item in (recovered_counts, stable)),
            )


def _measure_simulations() -> Iterator[tuple[object, ...]]:
    def format_range(values: ArrayLike) -> str:
        return f"{np.min(values):.2f} to {np.max(values):.2f}"

    for method in METHODS:
        non_gaussian, gaussian = zip(
            *(compute_stability_indices(method, seed) for seed in range(20)), strict=True
        )
        yield (
            f"Index, {method}",
            f"non-Gaussian {format_range(non_gaussian)}, Gaussian {format_range(gaussian)}",
        )
    errors = [
        abs(estimate_component_count(generate_noisy_mixture(count, seed)) - count)
        for count in range(5, 31)
        for seed in range(5)
    ]
    yield "auto", f"exact in {errors.count(0)} of {len(errors)}, off by at most {max(errors)}"
    yield "Expected over measured interference", format_range(compute_interference_ratios())


def run_benchmark() -> None:
    """Prints the tables."""
    print_table("Stability on simulated data", ["Measure", "Result"], _measure_simulations())
    header = ["Data", "Method", "100 runs", "In FastICA fits", "Speed-up", "Stable"]
    print_table("Time of 100 runs", header, _measure_run_times())
    header = ["Method", "Runs", "Resampling", "Recovered of 29, for three seeds", "Stable"]
    print_table("Published gene modules, from 60 components", header, _measure_gene_modules())
