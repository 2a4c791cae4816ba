"""The separation benchmark of Bach and Jordan, "Kernel independent component analysis" (2002)."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from bench.workloads import Array

Sampler = Callable[[Generator, int], Array]

# (sources, samples): the Amari error that the paper gives for its best method, KGV.
PUBLISHED_ERRORS = {
    (2, 250): 5.4,
    (2, 1000): 2.4,
    (4, 1000): 11,
    (4, 4000): 4,
    (8, 2000): 20,
    (8, 4000): 8,
    (16, 4000): 19,
}


def _make_gaussian_mixture(*components: tuple[float, float, float]) -> Sampler:
    """A mixture of Gaussians, each given as (weight, mean, standard deviation)."""
    table = np.array(components)

    def draw_samples(rng: Generator, count: int) -> Array:
        selected = rng.choice(table, count, p=table[:, 0] / table[:, 0].sum())
        return rng.normal(selected[:, 1], selected[:, 2])

    return draw_samples


# The paper's densities a to r.
DENSITIES: list[Sampler] = [
    lambda rng, count: rng.standard_t(3, count),
    lambda rng, count: rng.laplace(size=count),
    lambda rng, count: rng.random(count),
    lambda rng, count: rng.standard_t(5, count),
    lambda rng, count: rng.exponential(size=count),
    lambda rng, count: rng.laplace(2 * rng.integers(2, size=count), np.sqrt(1 / 8), count),
    *(_make_gaussian_mixture((1, -0.5, width), (1, 0.5, width)) for width in (0.15, 0.4, 0.5)),
    _make_gaussian_mixture((1, -0.5, 0.15), (3, 0.5, 0.15)),
    *(_make_gaussian_mixture((1, -0.7, width), (2, 0.5, width)) for width in (0.4, 0.5)),
    _make_gaussian_mixture((1, -1, 0.16), (2, -0.33, 0.16), (2, 0.33, 0.16), (1, 1, 0.16)),
    *(
        _make_gaussian_mixture(
            (1, -outer_mean, 0.2), (2, -0.2, 0.3), (2, 0.2, 0.3), (1, outer_mean, 0.2)
        )
        for outer_mean in (1, 0.7)
    ),
    _make_gaussian_mixture((1, -1, 0.2), (2, -0.3, 0.2), (1, 0.3, 0.2), (1, 1.1, 0.2)),
    _make_gaussian_mixture((1, -1, 0.2), (3, -0.2, 0.3), (2, 0.3, 0.2), (0.5, 1, 0.2)),
    _make_gaussian_mixture((1, -0.8, 0.22), (2, -0.2, 0.3), (2, 0.2, 0.3), (1, 0.5, 0.2)),
]


def generate_mixture(n_sources: int, n_samples: int, seed: int) -> tuple[Array, Array]:
    """Data from densities drawn at random, and its mixing matrix, of condition number 1 to 2."""
    rng = np.random.default_rng([seed, n_samples, n_sources])
    kinds = rng.integers(len(DENSITIES), size=n_sources)
    sources = np.column_stack([DENSITIES[kind](rng, n_samples) for kind in kinds])
    rotations = [np.linalg.qr(rng.normal(size=(n_sources, n_sources)))[0] for _ in range(2)]
    mixing = rotations[0] @ np.diag(rng.uniform(1, 2, n_sources)) @ rotations[1]
    return (sources / sources.std(axis=0)) @ mixing.T, mixing
