"""Helpers of the drop-in replacements for scikit-learn and python-picard.

Both packages whiten by PCA and draw a Gaussian initial matrix. With the same axes, signs and random
numbers, the solver has the same initial point, and so returns the same component order.
"""

import threading
import warnings
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from unmix import _core, _options
from unmix._arrays import AnyArray, Array
from unmix._findings import emit_warnings

SeedLike = int | np.random.RandomState | None

_thread_local = threading.local()


def make_reference_options(method: str, tol: float, max_iter: int) -> _core.Options:
    """Options for the unmodified algorithm: no subsampling, stabilisation or canonical form."""
    options = _core.Options()
    options.method = method
    options.canonical = options.subsample = options.stabilise = False
    _options.set_option(options, "tolerance", "tol", tol)
    _options.set_option(options, "max_iterations", "max_iter", max_iter)
    return options


def disable_whitening(preparation: _core.Preparation) -> None:
    """Disables whitening, and screening too: a subset of whitened samples is not whitened."""
    preparation.basis = "none"
    preparation.screen_glitches = preparation.screen_rounding = False


def make_initial_matrix(w_init: ArrayLike | None, size: int, random_state: SeedLike) -> Array:
    """Returns `w_init`, or else the matrix that the reference implementation draws."""
    if w_init is None:
        return _get_generator(random_state).normal(size=(size, size))
    matrix = np.asarray(w_init, dtype=np.float64)
    if matrix.shape != (size, size):
        raise _core.OptionError(
            f"w_init has invalid shape {matrix.shape}: it should be {(size, size)}"
        )
    return matrix


def _get_generator(random_state: SeedLike) -> np.random.RandomState:
    if not isinstance(random_state, int):
        return check_random_state(random_state)  # type: ignore[no-any-return]
    # Constructing a RandomState costs as much as a small fit; reseeding one is 20 times faster.
    if not hasattr(_thread_local, "generator"):
        _thread_local.generator = np.random.RandomState()
    generator: np.random.RandomState = _thread_local.generator
    generator.seed(random_state)
    return generator


def orient_axes(data: _core.WhiteData, get_pivots: Callable[[Array], Array]) -> tuple[Array, Array]:
    """The whitening matrix and its inverse, each axis signed to make its pivot entry positive."""
    whitening, dewhitening = data.whitening.whitening, data.whitening.dewhitening
    signs = np.copysign(1.0, get_pivots(whitening))
    whitening *= signs[:, None]
    dewhitening *= signs
    return whitening, dewhitening


def compute_mean(result: _core.Result, data: AnyArray) -> Array:
    """The mean of all samples, or that of the fitted samples if excluded glitches bias it."""
    fitted = result.model.mean
    if result.summary.n_samples == len(data) or not fitted.any():
        return fitted
    mean: Array = data.mean(axis=0, dtype=np.float64)
    is_biased = np.abs(result.model.unmixing @ (mean - fitted)).max() > 1
    return fitted if is_biased else mean


def emit_compatible_warnings(result: _core.Result, prefix: str, stacklevel: int) -> None:
    """`emit_warnings`, but a ConvergenceWarning starts with `prefix`, for users' warning filters.

    The finding of Gaussian components, which usually accompanies it, is merged into that warning.
    """
    findings = result.findings
    if not result.summary.converged:
        kinds = ("not_converged", "gaussian_components")
        messages = [finding.message for finding in findings if finding.kind in kinds]
        warnings.warn(" ".join([prefix, *messages]), ConvergenceWarning, stacklevel + 1)
        findings = [finding for finding in findings if finding.kind not in kinds]
    emit_warnings(findings, stacklevel + 1)
