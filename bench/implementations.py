"""Each package at its defaults, as a function from data and a seed to an unmixing matrix."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from picard import picard
from sklearn.decomposition import FastICA

import unmix
from bench.workloads import Array

Implementation = Callable[[Array, int], Array]


def fit_unmix(data: Array, seed: int, **options: Any) -> Array:
    """`unmix.ICA`."""
    return unmix.ICA(random_state=seed, **options).fit(data).components_


def fit_scikit_learn(data: Array, seed: int, **options: Any) -> Array:
    """scikit-learn's `FastICA`."""
    return np.asarray(FastICA(random_state=seed, **options).fit(data).components_)


def fit_picard(data: Array, seed: int, *, ortho: bool) -> Array:
    """python-picard's function: its estimator would change scikit-learn's for the whole process."""
    whitening, unmixing, _ = picard(data.T, ortho=ortho, extended=True, random_state=seed)
    return np.asarray(unmixing @ whitening)


def fit_amica(data: Array, seed: int) -> Array:
    """jamica, with AMICA's usual 2,000 iterations."""
    from jamica import Amica, AmicaConfig

    result = Amica(AmicaConfig(max_iter=2000), random_state=seed).fit(data.T)
    return np.asarray(result.unmixing_matrix_sensor_)


FAST_IMPLEMENTATIONS: dict[str, Implementation] = {
    "scikit-learn": fit_scikit_learn,
    "Picard-O": partial(fit_picard, ortho=True),
    "Picard": partial(fit_picard, ortho=False),
    "unmix": fit_unmix,
}
