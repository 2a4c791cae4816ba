"""Seeded mixtures with known sources."""

import numpy as np

SOURCES = {
    "laplace": lambda rng, n: rng.laplace(size=n),
    "uniform": lambda rng, n: rng.uniform(-1, 1, n),
    "skewed": lambda rng, n: rng.exponential(size=n),
    "two-valued": lambda rng, n: rng.choice([-1.0, 1.0], n),
    "sparse": lambda rng, n: rng.normal(size=n) * (rng.random(n) < 0.01),
    "poisson": lambda rng, n: rng.poisson(3, n).astype(float),
    "cauchy": lambda rng, n: rng.standard_cauchy(n),
    "gaussian": lambda rng, n: rng.normal(size=n),
}


def draw_mixture(seed, kinds=("laplace",) * 6, n_channels=None, n_samples=3000):
    """The random generator, the sources, and their random mixture."""
    rng = np.random.default_rng(seed)
    sources = np.column_stack([SOURCES[kind](rng, n_samples) for kind in kinds])
    return rng, sources, sources @ rng.normal(size=(len(kinds), n_channels or len(kinds)))
