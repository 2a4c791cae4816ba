"""Drop-in replacements for python-picard's picard and Picard."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike
from sklearn import decomposition
from sklearn.utils._param_validation import HasMethods, StrOptions

from unmix import _core, _options
from unmix._arrays import AnyArray, Array, wrap_recording
from unmix._drop_in import (
    SeedLike,
    compute_mean,
    disable_whitening,
    emit_compatible_warnings,
    make_initial_matrix,
    make_reference_options,
    orient_axes,
)
from unmix._linear import Decomposition, DropInEstimator
from unmix._progress import ProgressLine
from unmix._svd_signs import project_on_singular_vectors
from unmix._transformer import convert_to_table

# Maps `fun` to (contrast, parameter). python-picard's density classes use the same kernels.
PICARD_CONTRASTS = {"tanh": ("logcosh", 1.0), "exp": ("gauss", 0.1), "cube": ("kurtosis", 1.0)}


class PicardDensity(Protocol):
    """A density as python-picard takes it."""

    def log_lik(self, Y: Array, /) -> Array:
        """-log f at each value."""

    def score_and_der(self, Y: Array, /) -> tuple[Array, Array]:
        """The first and second derivative of `log_lik`."""


@dataclass(repr=False, eq=False)
class Picard(DropInEstimator):
    """python-picard's estimator, with its parameters and attributes. See `picard`."""

    n_components: int | None = None
    _: KW_ONLY
    ortho: bool = True
    extended: bool | None = None
    whiten: str | bool = True
    fun: str | PicardDensity = "tanh"
    max_iter: int = 500
    tol: float = 1e-7
    w_init: ArrayLike | None = None
    m: int = 7
    ls_tries: int = 10
    lambda_min: float = 0.01
    random_state: SeedLike = None

    _parameter_constraints = {  # noqa: RUF012
        "n_components": decomposition.FastICA._parameter_constraints["n_components"],
        "fun": [StrOptions(set(PICARD_CONTRASTS)), HasMethods(["log_lik", "score_and_der"])],
        "whiten": ["boolean", StrOptions({"arbitrary-variance", "unit-variance"})],
    }

    def __post_init__(self) -> None:
        if self.max_iter < 1:
            raise _core.OptionError(f"max_iter should be greater than 1, but is {self.max_iter}")

    def _decompose_data(self, data: AnyArray, n_components: int) -> Decomposition:
        # Unlike its function, python-picard's class uses the signs of LAPACK's singular vectors.
        run = _PicardFit(self, get_pivots=lambda axes: project_on_singular_vectors(axes, data))
        return run.decompose_data(data, n_components, stacklevel=5)


def _get_largest_entries(rows: Array) -> Array:
    return np.take_along_axis(rows, np.abs(rows).argmax(axis=1, keepdims=True), axis=1).ravel()


@dataclass
class _PicardFit:
    """One fit: the estimator's parameters, and those that only the function has."""

    parameters: Picard
    centering: bool = True
    check_fun: bool = True
    fastica_it: int | None = None
    verbose: bool = False
    get_pivots: Callable[[Array], Array] = _get_largest_entries

    def decompose_data(self, data: AnyArray, n_components: int, stacklevel: int) -> Decomposition:
        parameters = self.parameters
        options = self._make_options(n_components)
        whitened = _core.whiten(wrap_recording(data), options)
        if parameters.whiten:
            whitening, dewhitening = orient_axes(whitened, self.get_pivots)
        else:
            whitening = dewhitening = np.eye(n_components)
        rank = len(whitened.whitening.whitening)
        initial = make_initial_matrix(parameters.w_init, n_components, parameters.random_state)
        initial = initial[:rank, : len(whitening)]
        if parameters.w_init is None:
            initial = _core.orthogonalised(initial)
        options.set_start(self._compute_warm_start(whitened, _core.product(initial, whitening)))

        progress = ProgressLine() if self.verbose else None
        if progress:
            options.on_iteration = progress
        result = _core.fit(whitened, options)
        if progress:
            progress.print_summary(result.summary)
        emit_compatible_warnings(result, "Picard did not converge.", stacklevel)
        return Decomposition(result, whitening, _core.product(result.model.unmixing, dewhitening))

    def _make_options(self, n_components: int) -> _core.Options:
        parameters = self.parameters
        options = make_reference_options(
            "picard-o" if parameters.ortho else "picard", parameters.tol, parameters.max_iter
        )
        options.extended = bool(
            parameters.ortho if parameters.extended is None else parameters.extended
        )
        if self.check_fun and not isinstance(parameters.fun, str):
            _check_derivatives(parameters.fun)
        _set_contrast(options, parameters.fun)
        # On real EEG, float32 rounding can make the solver converge to another local optimum.
        options.preparation.precision = "float64"
        options.preparation.centre = bool(self.centering)
        # Without a constraint to rotations, whitening changes only the coordinates of the search.
        if parameters.whiten or not parameters.ortho:
            options.preparation.basis = "pca"
            options.preparation.n_components = n_components
        else:
            disable_whitening(options.preparation)
        return options

    def _compute_warm_start(self, whitened: _core.WhiteData, start: Array) -> Array:
        if not self.fastica_it:
            return start
        options = make_reference_options("fastica", 0.0, self.fastica_it)
        options.saddle_test = False
        _set_contrast(options, self.parameters.fun)
        options.set_start(start)
        return _core.fit(whitened, options).model.unmixing


def _set_contrast(options: _core.Options, fun: str | PicardDensity) -> None:
    if isinstance(fun, str):
        if fun not in PICARD_CONTRASTS:
            raise _options.make_option_error(
                "fun", fun, f"{', '.join(map(repr, PICARD_CONTRASTS))} or a density"
            )
        options.contrast, options.contrast_parameter = PICARD_CONTRASTS[fun]
    elif (
        type(fun).__module__ == "picard.densities"
        and type(fun).__name__.lower() in PICARD_CONTRASTS
    ):
        options.contrast = PICARD_CONTRASTS[type(fun).__name__.lower()][0]
        options.contrast_parameter = float(getattr(fun, "alpha", 1.0))
    else:
        options.set_custom_contrast(lambda y: (fun.log_lik(y), *fun.score_and_der(y)))


def _check_derivatives(fun: PicardDensity) -> None:
    """Compares with central differences. python-picard raises AssertionError here too."""
    points, step = np.linspace(-2.3, 2.1, 10), 1e-5
    below, centre, above = (
        np.array([fun.log_lik(y), *fun.score_and_der(y)])
        for y in (points - step, points, points + step)
    )
    for order, name in enumerate(["score", "derivative of the score"]):
        slope = (above[order] - below[order]) / (2 * step)
        if not np.allclose(slope, centre[order + 1], rtol=1e-6, atol=1e-6):
            raise AssertionError(f"the {name} that fun gives does not match finite differences")


def picard(
    X: ArrayLike,
    fun: str | PicardDensity = "tanh",
    n_components: int | None = None,
    ortho: bool = True,
    extended: bool | None = None,
    whiten: bool = True,
    return_X_mean: bool = False,
    return_n_iter: bool = False,
    centering: bool = True,
    max_iter: int = 500,
    tol: float = 1e-7,
    m: int = 7,
    ls_tries: int = 10,
    lambda_min: float = 0.01,
    check_fun: bool = True,
    w_init: ArrayLike | None = None,
    fastica_it: int | None = None,
    random_state: SeedLike = None,
    verbose: bool = False,
) -> tuple[Any, ...]:
    """python-picard's `picard`, but faster. As there, X is channels x samples.

    Returns the whitening matrix K, the unmixing matrix W and the sources Y = W K (X - mean), then
    the mean and the number of iterations if `return_X_mean` and `return_n_iter` are set. Unlike
    python-picard, it returns at most rank(X) components, and excludes glitches from the fit.
    """
    parameters = Picard(
        n_components,
        ortho=ortho,
        extended=extended,
        whiten=bool(whiten),
        fun=fun,
        max_iter=max_iter,
        tol=tol,
        w_init=w_init,
        m=m,
        ls_tries=ls_tries,
        lambda_min=lambda_min,
        random_state=random_state,
    )
    data = convert_to_table(np.transpose(X), min_samples=2)
    run = _PicardFit(parameters, centering, check_fun, fastica_it, verbose)
    result, whitening, unmixing = run.decompose_data(data, parameters._count_components(data), 3)

    mean = compute_mean(result, data)
    sources = np.empty((result.model.n_components, len(data)))
    _core.transform(mean, result.model.unmixing, wrap_recording(data)).read_into(sources.T)
    values: list[Any] = [whitening if whiten else None, unmixing, sources]
    if return_X_mean:
        values.append(mean)
    if return_n_iter:
        values.append(min(result.summary.n_iterations, max_iter - 1))
    return tuple(values)
