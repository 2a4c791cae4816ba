"""Quality measures of a fit, in float64 NumPy so that they are independent of unmix."""

import numpy as np

from bench.workloads import Array


def compute_sources(unmixing: Array, data: Array) -> Array:
    """The centred sources, samples x components."""
    return np.asarray((data - data.mean(axis=0, dtype=float)) @ unmixing.T.astype(float))


def _compute_signed_cross_moments(sources: Array) -> Array:
    """E[s tanh(y) y^T], with the sign s of each source that makes it a minimum."""
    scores = np.tanh(sources)
    cross = scores.T @ sources / len(sources)
    slopes = 1 - np.einsum("ti,ti->i", scores, scores) / len(sources)
    return np.asarray(np.sign(slopes * sources.var(axis=0) - cross.diagonal())[:, None] * cross)


def compute_rotation_gradient(sources: Array) -> float:
    """The largest entry of the gradient of log cosh over rotations, at unit variance."""
    cross = _compute_signed_cross_moments(sources / sources.std(axis=0))
    return float(np.abs(cross - cross.T).max() / 2)


def compute_likelihood_gradient(sources: Array) -> float:
    """The largest entry of the relative gradient of extended Infomax."""
    covariance = sources.T @ sources / len(sources)
    return float(
        np.abs(covariance + _compute_signed_cross_moments(sources) - np.eye(len(covariance))).max()
    )


def compute_total_entropy(columns: Array) -> float:
    """Vasicek's estimate, with a window of half the root of the count, clipped at the ends."""
    count = len(columns)
    window, ordered = int(np.sqrt(count) / 2), np.sort(columns, axis=0)
    padded = np.pad(ordered, [(window, window), (0, 0)], mode="edge")
    spacings = padded[2 * window :] - padded[: -2 * window]
    return float(np.log(spacings * count / (2 * window)).mean(axis=0).sum())


def compute_information_reduction(unmixing: Array, data: Array) -> float:
    """The mutual information that unmixing removes from the channels, in nats per sample."""
    log_determinant = float(np.linalg.slogdet(unmixing)[1])
    return (
        log_determinant
        + compute_total_entropy(data)
        - compute_total_entropy(compute_sources(unmixing, data))
    )


def compute_amari_error(unmixing: Array, mixing: Array, data: Array) -> float:
    """Bach and Jordan's form, times 100: 0 for a perfect separation."""
    gains = np.abs(unmixing @ mixing) / compute_sources(unmixing, data).std(axis=0)[:, None]
    cross_talk = [(gains / gains.max(axis, keepdims=True)).sum() - len(gains) for axis in (0, 1)]
    return float(100 * np.mean(cross_talk) / len(gains))
