"""Each measure against SciPy, scikit-learn, or the same formula in NumPy."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import stats
from sklearn.metrics import mutual_info_score

import unmix
from bench import workloads
from bench.timing import Job, format_comparison, print_table
from bench.workloads import Array
from unmix import measures

# Channels and samples.
SHAPES = [(3, 200), (2, 2_000_000), (21, 100_000), (300, 5_000)]
# scikit-learn is called once for each pair, and is not timed on more pairs than this.
MAX_PAIRS = 1000


def compute_scipy_entropies(data: Array) -> Array:
    """The same estimator as unmix's, with the same window."""
    window = int(len(data) ** 0.5 / 2)
    return np.asarray(stats.differential_entropy(data, window_length=window, method="vasicek"))


def compute_numpy_log_cosh(data: Array) -> object:
    """The mean of the contrast, from which its negentropy follows."""
    return np.log(np.cosh((data - data.mean(axis=0)) / data.std(axis=0))).mean(axis=0)


def compute_scikit_learn_pairs(data: Array) -> list[float]:
    """Uses a histogram of ranks, as unmix does. scikit-learn's k-NN estimator is much slower."""
    n_bins = min(64, int((len(data) / 16) ** 0.5))
    bins = (stats.rankdata(data, "ordinal", axis=0).T.astype(int) - 1) * n_bins // len(data)
    tables = (
        np.bincount(first * n_bins + second, minlength=n_bins**2).reshape(n_bins, n_bins)
        for index, first in enumerate(bins)
        for second in bins[:index]
    )
    return [mutual_info_score(None, None, contingency=table) for table in tables]


def compute_scipy_reduction(unmixing: Array, data: Array) -> object:
    """The mutual information that the matrix removes."""
    removed = compute_scipy_entropies(data).sum() - compute_scipy_entropies(data @ unmixing.T).sum()
    return removed + np.linalg.slogdet(unmixing)[1]


def compute_numpy_amari_error(unmixing: Array, mixing: Array, data: Array) -> object:
    """After scaling each component to unit variance."""
    gain = np.abs(unmixing @ mixing) / (data @ unmixing.T).std(axis=0)[:, None]
    return sum((gain.sum(axis) / gain.max(axis) - 1).mean() for axis in (0, 1)) / 2


def make_jobs(data: Array) -> dict[str, tuple[Job, Job | None]]:
    """Maps each measure to the unmix job and the baseline job, if any."""
    ica = unmix.ICA(max_iter=20).fit(data)
    unmixing, mixing = ica.components_, ica.mixing_
    has_few_pairs = data.shape[1] * (data.shape[1] - 1) / 2 <= MAX_PAIRS
    return {
        "kurtosis": (partial(measures.kurtosis, data), partial(stats.kurtosis, data)),
        "entropy": (partial(measures.entropy, data), partial(compute_scipy_entropies, data)),
        "entropy, density": (partial(measures.entropy, data, "density"), None),
        "negentropy, logcosh": (
            partial(measures.negentropy, data, "logcosh"),
            partial(compute_numpy_log_cosh, data),
        ),
        "pairwise_mutual_information": (
            partial(measures.pairwise_mutual_information, data),
            partial(compute_scikit_learn_pairs, data) if has_few_pairs else None,
        ),
        "mutual_information": (partial(measures.mutual_information, data), None),
        "log_likelihood": (partial(measures.log_likelihood, ica, data), None),
        "mutual_information_reduction": (
            partial(measures.mutual_information_reduction, unmixing, data),
            partial(compute_scipy_reduction, unmixing, data),
        ),
        "amari_error": (
            partial(measures.amari_error, unmixing, mixing, data),
            partial(compute_numpy_amari_error, unmixing, mixing, data),
        ),
    }


def generate_rows() -> Iterator[list[str]]:
    """One row for each measure, with a cell for each shape."""
    columns = [make_jobs(workloads.generate_synthetic(*shape)) for shape in SHAPES]
    for name in columns[0]:
        yield [name, *(format_comparison(*column[name]) for column in columns)]


def run_benchmark() -> None:
    """Prints the table."""
    print_table(
        "Measures", ["Measure", *("{} x {}".format(*shape) for shape in SHAPES)], generate_rows()
    )
