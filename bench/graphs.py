"""Random causal graphs, and the edge errors of an estimate."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

STRONG, WEAK = (0.5, 1.5), (0.1, 0.5)
# Variables, samples, and the range of the weights' sizes.
CONFIGURATIONS = [(10, 200, STRONG), (20, 200, STRONG), (20, 1000, STRONG), (20, 500, WEAK)]


def generate_model(
    n_variables: int,
    n_samples: int,
    weight_range: tuple[float, float] = STRONG,
    seed: int = 0,
    families: tuple[str, ...] = ("laplace", "uniform", "exponential", "gumbel"),
) -> tuple[Array, Array]:
    """Data and its true effects. Each pair has an edge with probability 3 / n_variables."""
    rng = np.random.RandomState(seed)  # Its stream is the same in every NumPy.
    data, effects = np.zeros((n_samples, n_variables)), np.zeros((n_variables, n_variables))
    order = rng.permutation(n_variables)
    for index, child in enumerate(order):
        parents = order[:index][rng.rand(index) < 3 / n_variables]
        signs = rng.choice([-1, 1], len(parents))
        effects[child, parents] = signs * rng.uniform(*weight_range, len(parents))
        noise = getattr(rng, rng.choice(families))(size=n_samples)
        noise *= rng.uniform(0.5, 2) / noise.std()
        data[:, child] = data[:, parents] @ effects[child, parents] + noise
    return data, effects


def generate_outlier_model(
    n_variables: int, n_samples: int, fault: str, seed: int
) -> tuple[Array, Array]:
    """`generate_model` with "Cauchy noise", or with three "glitches" of 1000 times the value."""
    data, effects = generate_model(n_variables, n_samples, seed=seed)
    rng = np.random.RandomState(seed)
    if fault == "glitches":
        data[rng.randint(n_samples, size=3), rng.randint(n_variables, size=3)] *= 1000
    else:
        data = rng.standard_cauchy(data.shape) @ np.linalg.inv(np.eye(n_variables) - effects).T
    return data, effects


def count_wrong_edges(estimate: Array, truth: Array) -> int:
    """The pairs of variables whose edge is missing, extra or reversed."""
    differs = (estimate != 0) ^ (truth != 0)
    return int(np.count_nonzero(differs | differs.T)) // 2
