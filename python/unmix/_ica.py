"""The main estimator, and the conversion of its parameters to the library's options."""

import os
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from unmix import _core, _dask, _options
from unmix._arrays import wrap_recording
from unmix._findings import emit_warnings
from unmix._fitted import FittedICA
from unmix._options import DensityLike, LeaveOut, RandomStateLike, ScoreFunction
from unmix._progress import ProgressLine
from unmix._transformer import check_input, get_fitted_labels

# Maps each parameter that needs no conversion to the library's field name.
_OPTIONS = {
    "method": "method",
    "n_runs": "n_runs",
    "resample": "resampling",
    "contrast_parameter": "contrast_parameter",
    "extended": "extended",
    "tol": "tolerance",
    "stop_rule": "stop_rule",
    "max_iter": "max_iterations",
    "subsample": "subsample",
    "saddle_test": "saddle_test",
    "deflation": "deflation",
    "stabilise": "stabilise",
    "learning_rate": "learning_rate",
    "canonical": "canonical",
    "sign": "sign",
}
_PREPARATION = {
    "whitening": "basis",
    "centre": "centre",
    "precision": "precision",
    "device": "device",
    "skip_missing": "skip_missing",
    "screen_glitches": "screen_glitches",
    "screen_rounding": "screen_rounding",
}


@dataclass(repr=False, eq=False)
class ICA(FittedICA):
    """Independent component analysis, as a scikit-learn transformer.

    The sources have unit variance and are ordered by explained variance. Each anomaly of the data
    is reported as a `FindingWarning`, and stored in `findings_`.

    Parameters
    ----------
    n_components : int, float, "auto" or None
        The maximum number of components, or as a float the fraction of the variance to retain. The
        default is the rank of the data. "auto" retains the directions above the noise level.
    method : str
        "adaptive" learns the density of each source, and is the most accurate. The library's other
        solvers include "picard", "picard-o", "fastica" and "gradient".
    tol : float or None
        The gradient tolerance: 1e-7 by default, or 0.1 standard errors for "adaptive".
    random_state : int, NumPy generator or None
        Seeds the initial rotation.
    n_threads : int or None
        By default the cores that the process may use, or OMP_NUM_THREADS if that is fewer.
    n_runs : int
        If at least 2, the number of resamples to fit from random starts, for `stability_`.
    resample : {"blocks", "rows", "none"}
        Each run takes half of the data in blocks, half of the rows, or all of it.
    sweep : list of int or None
        Also count the stable components at each of these numbers of components, for `sweep_`.
    contrast : str or callable
        The measure of non-Gaussianity, for every method but "adaptive". The names include
        "logcosh", "gauss", "kurtosis", "moments" and "skew". A function takes an array y, one
        source a row, and returns G(y), G'(y) and G''(y), each of that shape.
    contrast_parameter : float
        The a of log cosh(a y) / a, in "logcosh" and "skew", and of "gauss".
    extended : bool
        Choose for each source between the contrast and its opposite, for sub-Gaussian sources.
    densities : str, callable, Density, or a list of those
        Known densities for "picard" or "gradient": one for all sources, or one each in any order.
        The names are "logistic", "sech", "laplace", "t:5" and "gengauss:1.5", with any number.
        A function is as for `contrast`, with G = -log f.
    start : array of shape (n_components, n_channels) or None
        The initial unmixing matrix.
    max_iter : int
        The maximum number of iterations, including those on subsamples.
    stop_rule : {"gradient", "step"}
        What `tol` bounds. "step" is scikit-learn's rule, for "fastica".
    subsample : bool
        Run the early iterations on a growing subsample.
    saddle_test : bool
        After convergence, rotate the pairs of components at a saddle point, and resume.
    deflation, stabilise : bool
        For "fastica": extract components sequentially; stabilise an iteration that stalls.
    learning_rate : float or None
        For "gradient": a fixed step instead of a line search.
    canonical : bool
        Normalise the scale, order and sign of the components. If false, return the solver's output.
    sign : {"largest_weight", "positive_skew"}
        Which is made positive: the largest entry of a mixing column, or the skew of a source.
    whitening : {"automatic", "pca", "zca", "none"}
        The solver's coordinate basis. "none" assumes that the data is already whitened.
    centre : bool
        Subtract the mean.
    precision : {"float32", "float64"}
        Of the whitened copy and the products on it. Sums are always float64.
    skip_missing : bool
        Exclude rows with NaN or infinity from the fit, and accept them in the other methods.
    screen_glitches, screen_rounding : bool
        Exclude glitches and zero-filled gaps; drop directions that contain only rounding noise.
    memory : str, int or None
        The memory limit, such as "512M", or in bytes. Above it the whitened copy streams from a
        temporary file. The default is half of the machine's or container's memory.
    device : {"cpu", "cuda"}
        Where the passes run. "cuda" needs a build with that back end.
    verbose : bool
        Show a progress line.
    callback : callable or None
        Called with each iteration, which has the fields of `history_`. Raise to stop the fit.
    """

    n_components: float | str | None = None
    method: str = "adaptive"
    tol: float | None = None
    random_state: RandomStateLike = 0
    n_threads: int | None = None
    _: KW_ONLY
    n_runs: int = 1
    resample: str = "blocks"
    sweep: Sequence[int] | None = None
    contrast: str | ScoreFunction = "logcosh"
    contrast_parameter: float = 1.0
    extended: bool = True
    densities: DensityLike | Sequence[DensityLike] | None = None
    start: ArrayLike | None = None
    max_iter: int = 2000
    stop_rule: str = "gradient"
    subsample: bool = True
    saddle_test: bool = True
    deflation: bool = False
    stabilise: bool = True
    learning_rate: float | None = None
    canonical: bool = True
    sign: str = "largest_weight"
    whitening: str = "automatic"
    centre: bool = True
    precision: str = "float32"
    skip_missing: bool = False
    screen_glitches: bool = True
    screen_rounding: bool = True
    memory: int | str | None = None
    device: str = "cpu"
    verbose: bool = False
    callback: Callable[[_core.Iteration], object] | None = None

    def fit(self, X: ArrayLike, y: object = None, *, leave_out: LeaveOut | None = None) -> Self:
        """Finds the components of X, samples x channels, which is neither copied nor changed.

        `leave_out` excludes samples from the fit: a mask that is true for them, or a list of
        (begin, end) pairs, ranges or slices. `y` is ignored. With a Dask client, a Dask array is
        fitted on its workers; the other methods return a lazy array for a Dask array.
        """
        options = self._make_options()
        self.__dict__.pop("_result", None)
        if client := _dask.get_client(X):
            check_input(self, _dask.make_template_rows(X), reset=True)
            recording = _dask.make_cluster_recording(X, client)
        else:
            data = check_input(self, X, reset=True)
            recording = wrap_recording(data, get_fitted_labels(self))
        if leave_out is not None:
            options.preparation.leave_out(
                _options.convert_to_intervals(leave_out, recording.n_samples)
            )
        self._run_fit(partial(_core.fit, recording), options)
        return self

    def _run_fit(
        self, compute_result: Callable[[_core.Options], _core.Result], options: _core.Options
    ) -> None:
        progress = ProgressLine() if self.verbose else None
        if listeners := [
            listener for listener in (progress, self.callback) if listener is not None
        ]:
            options.on_iteration = lambda iteration: _notify_listeners(listeners, iteration)
        self._result = compute_result(options)
        if progress:
            progress.print_summary(self._result.summary)
        emit_warnings(self._result.findings, stacklevel=3)

    def _set_features_from_model(self) -> None:
        self.n_features_in_ = self._model.n_channels
        if all(self._model.channels):
            self.feature_names_in_ = np.array(self._model.channels, dtype=object)

    def _make_options(self) -> _core.Options:
        options = _options.create_options(self.n_threads)
        for target, fields in ((options, _OPTIONS), (options.preparation, _PREPARATION)):
            for name, field in fields.items():
                _options.set_option(target, field, name, getattr(self, name))
        _options.set_components(options.preparation, self.n_components)
        memory = _core.parse_memory(self.memory) if isinstance(self.memory, str) else self.memory
        if memory is not None:
            _options.set_option(options.preparation, "memory", "memory", memory)
        options.seed = _options.resolve_seed(self.random_state)
        if callable(self.contrast):
            options.set_custom_contrast(self.contrast)
        else:
            _options.set_option(options, "contrast", "contrast", self.contrast)
        if self.densities is not None:
            options.densities = _options.convert_densities(self.densities)
        if self.sweep is not None:
            _options.set_option(options, "sweep", "sweep", np.ravel(self.sweep).tolist())
        if self.start is not None:
            _options.set_start(options, self.start)
        return options


def load(path: str | os.PathLike[str]) -> ICA:
    """Reads a model.json, or the one in a directory, as a fitted `ICA`."""
    result = _core.load_model(path)
    ica = ICA(result.model.n_components, result.summary.method)
    ica._result = result
    ica._set_features_from_model()
    return ica


def _notify_listeners(
    listeners: Sequence[Callable[[_core.Iteration], object]], iteration: _core.Iteration
) -> None:
    for listener in listeners:
        listener(iteration)
