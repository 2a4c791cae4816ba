"""The signs that LAPACK gives to the principal axes, without an SVD of all samples."""

import numpy as np
import scipy.linalg

from unmix._arrays import AnyArray, Array, get_result_dtype

_CHUNK_VALUES = 2**16


def project_on_singular_vectors(axes: Array, data: AnyArray) -> Array:
    """Each row of `axes` times the matching left singular vector of the centred `data.T`."""
    compressed = _compress_samples(data).T.astype(get_result_dtype(data))
    vectors = scipy.linalg.svd(compressed, full_matrices=False, check_finite=False)[0]
    products: Array = (axes * vectors.T[: len(axes)]).sum(axis=1)
    return products


def _compress_samples(data: AnyArray) -> Array:
    """At most 2 m centred samples, for m channels, with the same singular vectors and signs.

    LAPACK first reduces a long matrix to a triangle by Householder reflections. That triangle
    depends only on the first m samples and on the scatter matrix of the others.
    """
    sample_count, channel_count = data.shape
    mean: Array = data.mean(axis=0, dtype=np.float64)
    if sample_count <= 2 * channel_count:
        return data - mean
    scatter = np.zeros((channel_count, channel_count))
    chunk_length = max(_CHUNK_VALUES // channel_count, channel_count)
    for begin in range(channel_count, sample_count, chunk_length):
        chunk = data[begin : begin + chunk_length] - mean
        scatter += chunk.T @ chunk
    variances, directions = np.linalg.eigh(scatter)
    return np.vstack([data[:channel_count] - mean, (directions * np.sqrt(variances.clip(0))).T])
