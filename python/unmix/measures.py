"""Measures of non-Gaussianity, statistical dependence and separation quality.

Entropy and mutual information are in nats per sample. A univariate measure returns a scalar for a
vector, and one value per channel for a samples x channels array. NaN, infinity, a constant signal
and fewer than four samples raise `InputError`.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from unmix import _core
from unmix._arrays import Array, convert_to_array, resolve_thread_count, wrap_recording

if TYPE_CHECKING:
    from unmix._ica import ICA

__all__ = [
    "amari_error",
    "entropy",
    "kurtosis",
    "log_likelihood",
    "mutual_information",
    "mutual_information_reduction",
    "negentropy",
    "pairwise_mutual_information",
    "skewness",
]


def skewness(X: ArrayLike, *, n_threads: int | None = None) -> float | Array:
    """The third moment of the standardised signal."""
    return _measure_channels(
        X, lambda signals: _core.skewness(signals, resolve_thread_count(n_threads))
    )


def kurtosis(X: ArrayLike, *, n_threads: int | None = None) -> float | Array:
    """The excess kurtosis: 0 for a Gaussian."""
    return _measure_channels(
        X, lambda signals: _core.kurtosis(signals, resolve_thread_count(n_threads))
    )


def entropy(
    X: ArrayLike, estimator: str = "spacing", *, n_threads: int | None = None
) -> float | Array:
    """The differential entropy, by Vasicek's sample "spacing"s or by a learned "density"."""
    return _measure_channels(
        X, lambda signals: _core.entropy(signals, estimator, resolve_thread_count(n_threads))
    )


def negentropy(
    X: ArrayLike,
    estimator: str = "spacing",
    *,
    contrast_parameter: float = 1.0,
    n_threads: int | None = None,
) -> float | Array:
    """The entropy of a Gaussian of the same variance, less that of the signal.

    `estimator` is one of those of `entropy`, or a contrast, which approximates it: "logcosh",
    "gauss", "kurtosis", "moments" or "skew".
    """
    threads = resolve_thread_count(n_threads)
    return _measure_channels(
        X, lambda data: _core.negentropy(data, estimator, contrast_parameter, threads)
    )


def pairwise_mutual_information(X: ArrayLike, *, n_threads: int | None = None) -> Array:
    """The mutual information of each pair of channels, with zeros on the diagonal."""
    return _core.pairwise_mutual_information(wrap_recording(X), resolve_thread_count(n_threads))


def mutual_information(X: ArrayLike, *, n_threads: int | None = None) -> float:
    """The mutual information of all channels together. It runs a fit.

    It is complete for two channels and for a mixture of independent sources, and otherwise a lower
    bound. If some channels determine another linearly, it is infinite.
    """
    return _core.mutual_information(wrap_recording(X), resolve_thread_count(n_threads))


def mutual_information_reduction(
    unmixing: ArrayLike, X: ArrayLike, *, n_threads: int | None = None
) -> float:
    """How much mutual information `unmixing`, components x channels, removes from X.

    Higher is better. To compare fits, pass held-out samples as X.
    """
    matrix = _convert_to_matrix(unmixing, "unmixing")
    return _core.mutual_information_reduction(
        matrix, wrap_recording(X), resolve_thread_count(n_threads)
    )


def log_likelihood(ica: "ICA", X: ArrayLike) -> float:
    """The mean log-likelihood of a sample under a fitted model: the same as `ica.score(X)`."""
    return ica.score(X)


def amari_error(unmixing: ArrayLike, mixing: ArrayLike, X: ArrayLike | None = None) -> float:
    """Bach and Jordan's Amari error against the true `mixing`, channels x sources.

    It is 0 for a perfect result in any order, scale and sign; papers print 100 times this. Given
    the mixtures X, it first scales the components to unit variance, as those of `ICA` already are.
    """
    matrices = _convert_to_matrix(unmixing, "unmixing"), _convert_to_matrix(mixing, "mixing")
    if X is None:
        return _core.amari_error(*matrices)
    return _core.amari_error(*matrices, wrap_recording(X), 0)


def _measure_channels(
    data: ArrayLike, measure: Callable[[_core.Recording], Array]
) -> float | Array:
    array = convert_to_array(data)
    if array.ndim == 1:
        return float(measure(wrap_recording(array[:, None]))[0])
    return measure(wrap_recording(array))


def _convert_to_matrix(data: ArrayLike, name: str) -> Array:
    matrix = np.ascontiguousarray(convert_to_array(data), dtype=np.float64)
    if matrix.ndim != 2:
        raise _core.InputError(f"the {name} matrix must have two axes, but has {matrix.ndim}")
    return matrix
