"""Drop-in replacements for scikit-learn's FastICA and fastica."""

import warnings
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn import decomposition

from unmix import _core, _options
from unmix._arrays import AnyArray, Array, wrap_recording
from unmix._drop_in import (
    SeedLike,
    disable_whitening,
    emit_compatible_warnings,
    make_initial_matrix,
    make_reference_options,
    orient_axes,
)
from unmix._linear import Decomposition, DropInEstimator

Nonlinearity = Callable[..., tuple[ArrayLike, ArrayLike]]

FASTICA_CONTRASTS = {"logcosh": "logcosh", "exp": "gauss", "cube": "kurtosis"}
_CONVERGENCE_MESSAGE = (
    "FastICA did not converge. Consider increasing tolerance or the maximum number of iterations."
)


@dataclass(repr=False, eq=False)
class FastICA(DropInEstimator):
    """`sklearn.decomposition.FastICA`, with its parameters, attributes and results, but faster.

    Unlike scikit-learn, it returns at most rank(X) components, excludes glitches from the fit, and
    does not stop at a saddle point. Each `whiten_solver` gives the same float64 whitening. A
    callable `fun` is called once per block of samples.
    """

    n_components: int | None = None
    _: KW_ONLY
    algorithm: str = "parallel"
    whiten: str | bool = "unit-variance"
    fun: str | Nonlinearity = "logcosh"
    fun_args: dict[str, Any] | None = None
    max_iter: int = 200
    tol: float = 1e-4
    w_init: ArrayLike | None = None
    whiten_solver: str = "svd"
    random_state: SeedLike = None

    _parameter_constraints = decomposition.FastICA._parameter_constraints.copy()

    def _decompose_data(self, data: AnyArray, n_components: int) -> Decomposition:
        options = self._make_options(n_components)
        initial = make_initial_matrix(self.w_init, n_components, self.random_state)
        names = list(getattr(self, "feature_names_in_", ()))
        whitened = _core.whiten(wrap_recording(data, names), options)
        whitening, dewhitening = orient_axes(whitened, lambda axes: axes[:, 0])
        rank = len(whitening)
        if rank < n_components and self.whiten_solver == "eigh":
            warnings.warn(
                "There are some small singular values; their directions are dropped.", stacklevel=4
            )
        options.set_start(_core.product(initial[:rank, :rank], whitening))
        result = _core.fit(whitened, options)
        emit_compatible_warnings(result, _CONVERGENCE_MESSAGE, stacklevel=4)
        return Decomposition(result, whitening, _core.product(result.model.unmixing, dewhitening))

    def _make_options(self, n_components: int) -> _core.Options:
        options = make_reference_options("fastica", self.tol, self.max_iter)
        options.stop_rule = "step"
        options.deflation = self.algorithm == "deflation"
        if self.whiten:
            options.preparation.basis = "pca"
            options.preparation.n_components = n_components
        else:
            disable_whitening(options.preparation)
            options.preparation.centre = False

        arguments = self.fun_args or {}
        alpha = arguments.get("alpha", 1.0)
        if not 1 <= alpha <= 2:
            raise _core.OptionError(f"alpha must be in [1,2], but is {alpha}")
        if callable(self.fun):
            options.set_custom_contrast(_make_contrast(self.fun, arguments, options.deflation))
        else:
            options.contrast = FASTICA_CONTRASTS[self.fun]
            options.contrast_parameter = float(alpha) if self.fun == "logcosh" else 1.0
        return options


def _make_contrast(
    function: Nonlinearity, arguments: dict[str, Any], row_by_row: bool
) -> _options.ScoreFunction:
    def evaluate_nonlinearity(values: Array) -> tuple[ArrayLike, Array]:
        returned = function(values, **arguments)
        if not isinstance(returned, tuple | list) or len(returned) != 2:
            raise _core.OptionError("fun must return a pair: g(x), and the mean of g'(x) in a row")
        return returned[0], np.reshape(returned[1], (*values.shape[:-1], -1))

    def evaluate_contrast(values: Array) -> tuple[ArrayLike, ArrayLike, ArrayLike]:
        if not row_by_row:
            return 0, *evaluate_nonlinearity(values)
        scores, slopes = zip(*map(evaluate_nonlinearity, values), strict=True)
        return 0, np.array(scores), np.array(slopes)

    return evaluate_contrast


def fastica(
    X: ArrayLike,
    n_components: int | None = None,
    *,
    algorithm: str = "parallel",
    whiten: str | bool = "unit-variance",
    fun: str | Nonlinearity = "logcosh",
    fun_args: dict[str, Any] | None = None,
    max_iter: int = 200,
    tol: float = 1e-4,
    w_init: ArrayLike | None = None,
    whiten_solver: str = "svd",
    random_state: SeedLike = None,
    return_X_mean: bool = False,
    compute_sources: bool = True,
    return_n_iter: bool = False,
) -> list[Any]:
    """`sklearn.decomposition.fastica`, as `FastICA` is for the class.

    Returns the whitening matrix K, the rotation W and the sources S, then the mean and the number
    of iterations if `return_X_mean` and `return_n_iter` are set.
    """
    ica = FastICA(
        n_components,
        algorithm=algorithm,
        whiten=whiten,
        fun=fun,
        fun_args=fun_args,
        max_iter=max_iter,
        tol=tol,
        w_init=w_init,
        whiten_solver=whiten_solver,
        random_state=random_state,
    )
    data = ica._fit_data(X)
    sources = ica._compute_sources(data) if compute_sources else None
    values: list[Any] = [ica.whitening_ if whiten else None, ica._unmixing, sources]
    if return_X_mean:
        values.append(ica.mean_ if whiten else None)
    if return_n_iter:
        values.append(ica.n_iter_)
    return values
