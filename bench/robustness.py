"""Failure counts of the default method and of FastICA on distorted mixtures."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import product

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import lfilter

from bench import bach_jordan
from bench.distortions import DISTORTIONS, Mixture
from bench.implementations import Implementation, fit_scikit_learn, fit_unmix
from bench.timing import print_table
from bench.workloads import Array

MIN_CORRELATION = 0.9
SEED_COUNT = 20
SIZES = [(2, 1000), (4, 10_000), (8, 5000)]  # sources, samples


def draw_mixed_source(rng: Generator, sample_count: int, index: int) -> Array:
    """Laplace, uniform, exponential or t(5), by `index`."""
    return bach_jordan.DENSITIES[(1, 2, 4, 3)[index % 4]](rng, sample_count)


def draw_autocorrelated_source(rng: Generator, sample_count: int, index: int) -> Array:
    """An AR(1) process with coefficient 0.8 and sparse innovations."""
    innovations = rng.laplace(size=sample_count) * (rng.random(sample_count) < 0.2)
    return np.asarray(lfilter([1], [1, -0.8], innovations))


FAMILIES: dict[str, Callable[[Generator, int, int], Array]] = {
    "Laplace": lambda rng, count, _: rng.laplace(size=count),
    "uniform": lambda rng, count, _: rng.uniform(-1, 1, count),
    "skewed": lambda rng, count, _: rng.gamma(2, size=count),
    "bimodal": lambda rng, count, _: rng.choice([-1, 1], count) + 0.3 * rng.normal(size=count),
    "mixed": draw_mixed_source,
    "one sparse": lambda rng, count, index: (
        rng.laplace(size=count) * (rng.random(count) < (1 if index else 0.01))
    ),
    "AR(1)": draw_autocorrelated_source,
}


def generate_mixture(family: str, distortion: str, size: tuple[int, int], seed: int) -> Mixture:
    """Unit-variance sources under a mixing matrix of condition number below 10, then distorted."""
    source_count, sample_count = size
    rng = np.random.default_rng([seed, *size])
    sources = np.column_stack([FAMILIES[family](rng, sample_count, k) for k in range(source_count)])
    sources = (sources - sources.mean(axis=0)) / sources.std(axis=0)
    left, _, right = np.linalg.svd(rng.normal(size=(source_count, source_count)))
    data = sources @ (left * 10 ** -rng.random(source_count) @ right)
    mixture = Mixture(sources, data / data.std(axis=0), np.ones(sample_count, dtype=bool))
    for distort in DISTORTIONS[distortion]:
        distort(rng, mixture)
    return mixture


def compute_min_correlation(mixture: Mixture, unmixing: Array) -> float:
    """The worst source's correlation with its best estimate, over the rows that are not corrupt."""
    sources = mixture.sources[mixture.is_valid]
    estimates = mixture.data[mixture.is_valid] @ unmixing.T
    count = sources.shape[1]
    return float(np.abs(np.corrcoef(sources.T, estimates.T)[:count, count:]).max(axis=1).min())


def count_failures(
    fit: Implementation, family: str, distortion: str, size: tuple[int, int], seeds: Iterable[int]
) -> int:
    """The number of seeds for which a source's correlation is below `MIN_CORRELATION`."""
    failure_count = 0
    with warnings.catch_warnings(action="ignore"):
        for seed in seeds:
            mixture = generate_mixture(family, distortion, size, seed)
            correlation = compute_min_correlation(mixture, fit(mixture.data, seed))
            failure_count += not correlation >= MIN_CORRELATION
    return failure_count


def measure_distortion(distortion: str) -> NDArray[np.int64]:
    """The failure counts, as families x sizes x (default, FastICA)."""
    return np.array(
        [
            count_failures(fit, family, distortion, size, range(SEED_COUNT))
            for family, size, fit in product(FAMILIES, SIZES, (fit_unmix, fit_scikit_learn))
        ]
    ).reshape(len(FAMILIES), len(SIZES), 2)


def format_row(name: str, counts: NDArray[np.int64]) -> list[str]:
    """The failures by family, and the number of cases in which the default fails more often."""
    worse_count = np.count_nonzero(counts[..., 0] > counts[..., 1])
    totals = [f"{default} / {fastica}" for default, fastica in counts.sum(axis=1)]
    return [name, *totals, str(worse_count)]


def generate_rows() -> Iterator[list[str]]:
    """One row for each distortion, and one with the totals."""
    counts = []
    for distortion in DISTORTIONS:
        counts.append(measure_distortion(distortion))
        yield format_row(distortion, counts[-1])
    yield format_row("total", np.concatenate(counts, axis=1))


def run_benchmark() -> None:
    """Prints the table."""
    print_table(
        f"Failures in {SEED_COUNT * len(SIZES)} fits per distortion: default / FastICA",
        ["Distortion", *FAMILIES, "Worse cases"],
        generate_rows(),
    )
