import numpy as np


def compute_min_correlation(sources, estimates):
    """The correlation of the worst recovered source with its best estimate."""
    count = sources.shape[1]
    return abs(np.corrcoef(sources.T, estimates.T)[:count, count:]).max(axis=1).min()
