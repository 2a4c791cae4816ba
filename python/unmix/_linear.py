"""The base class of the drop-in estimators, with the attributes of scikit-learn's FastICA."""

import warnings
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from unmix import _core
from unmix._arrays import AnyArray, Array, apply_step, get_result_dtype
from unmix._drop_in import compute_mean
from unmix._transformer import Transformer, check_input, check_sources

_MAX_CACHED_PARAMETER_SETS = 256
_validated_parameters: set[tuple[object, ...]] = set()


class Decomposition(NamedTuple):
    """A fit in the reference implementations' form: model.unmixing = unmixing @ whitening."""

    result: _core.Result
    whitening: Array
    unmixing: Array


class DropInEstimator(Transformer):
    """A subclass has the parameters `n_components` and `whiten`, and provides `_decompose_data`."""

    n_components: int | None
    whiten: str | bool

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Finds the components of X, samples x features. `y` is ignored."""
        self._fit_data(X)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> AnyArray:
        """Fits X and returns its sources."""
        return self._compute_sources(self._fit_data(X))

    def transform(self, X: ArrayLike, copy: bool = True) -> AnyArray:
        """The sources in X. X is never modified, regardless of `copy`."""
        check_is_fitted(self)
        return self._compute_sources(check_input(self, X, reset=False))

    def inverse_transform(self, X: ArrayLike, copy: bool = True) -> AnyArray:
        """Reconstructs the features from the sources X. `copy` is ignored; X is never modified."""
        check_is_fitted(self)
        sources = check_sources(self, X)
        return apply_step(partial(_core.inverse_transform, self._get_mean(), self.mixing_), sources)

    def _decompose_data(self, data: AnyArray, n_components: int) -> Decomposition:
        raise NotImplementedError

    def _fit_data(self, X: ArrayLike) -> AnyArray:
        self._check_parameters()
        data = check_input(self, X, reset=True)
        result, whitening, unmixing = self._decompose_data(data, self._count_components(data))
        model, dtype = result.model, get_result_dtype(data)
        components, mixing = model.unmixing, model.mixing
        if self.whiten:
            # The reference implementations whiten to a sum of squares of 1, not a variance of 1.
            sqrt_sample_count = len(data) ** 0.5
            if self.whiten == "unit-variance":
                divisors = np.sqrt((unmixing * unmixing).sum(axis=1, keepdims=True))
            else:
                divisors = np.full((len(unmixing), 1), sqrt_sample_count)
            components /= divisors
            mixing *= divisors.T
            unmixing *= sqrt_sample_count / divisors
            self.mean_ = compute_mean(result, data).astype(dtype, copy=False)
            self.whitening_ = (whitening / sqrt_sample_count).astype(dtype, copy=False)
        self.components_ = components.astype(dtype, copy=False)
        self.mixing_ = mixing.astype(dtype, copy=False)
        self.n_iter_ = result.summary.n_iterations
        self._unmixing = unmixing.astype(dtype, copy=False)
        return data

    def _check_parameters(self) -> None:
        """Runs scikit-learn's slow parameter validation once for each set of values."""
        values = [
            getattr(self, name) for name in self._parameter_constraints if name != "random_state"
        ]
        if not all(type(value) in (str, int, float, bool, type(None)) for value in values):
            self._validate_params()
            return
        key = (type(self), *values, *map(type, values))
        if key not in _validated_parameters:
            self._validate_params()
            if len(_validated_parameters) < _MAX_CACHED_PARAMETER_SETS:
                _validated_parameters.add(key)

    def _count_components(self, data: AnyArray) -> int:
        max_components: int = min(data.shape) if self.whiten else data.shape[1]
        if self.n_components is None:
            return max_components
        if not self.whiten:
            warnings.warn("Ignoring n_components with whiten=False.", stacklevel=4)
            return max_components
        if self.n_components > max_components:
            warnings.warn(
                f"n_components is too large: got {self.n_components}, using {max_components}",
                stacklevel=4,
            )
        return min(int(self.n_components), max_components)

    def _get_mean(self) -> AnyArray:
        return self.mean_ if self.whiten else np.zeros(len(self.mixing_))

    def _compute_sources(self, data: AnyArray) -> AnyArray:
        # The attributes are read on each call, since users may modify them.
        return apply_step(partial(_core.transform, self._get_mean(), self.components_), data)
