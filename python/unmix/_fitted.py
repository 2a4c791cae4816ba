"""The methods of a fitted `ICA`."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from unmix import _core, _dask, _options, _report
from unmix._arrays import AnyArray, Array, apply_step, resolve_thread_count, wrap_recording
from unmix._attributes import FitAttributes
from unmix._labels import copy_labels
from unmix._options import LeaveOut
from unmix._transformer import check_input, check_sources

_MISSING_VALUES_HINT = "; skip_missing=True accepts such rows"


class FittedICA(FitAttributes):
    """Applies, saves and reports a fit. Of the parameters of `ICA`, it needs only these two."""

    n_threads: int | None
    skip_missing: bool
    # Set for the chunks of a Dask array, which must not be centred one by one.
    _is_input_centred = False

    def transform(self, X: ArrayLike) -> AnyArray:
        """The sources in X, samples x components."""
        if _dask.is_dask_array(X):
            return self._apply_lazily(FittedICA.transform, self._centre_lazily(X))
        return self._apply_centred(self._model.transform, X)

    def inverse_transform(self, X: ArrayLike) -> AnyArray:
        """Reconstructs the channels from the sources X."""
        if _dask.is_dask_array(X):
            return self._apply_lazily(FittedICA.inverse_transform, X)
        return self._apply_to_array(self._model.inverse_transform, check_sources(self, X))

    def remove(self, X: ArrayLike, components: ArrayLike) -> Any:
        """Subtracts `components`, given by index, from X. The residual of a reduction is retained.

        A DataFrame or an xarray keeps its labels. With `skip_missing`, a row that contains NaN or
        infinity is copied.
        """
        if _dask.is_dask_array(X):
            if not _core.ignores_baseline(self._fitted):
                return self._apply_lazily(FittedICA.remove, X, components=components)
            shift = _dask.compute_mean(X) - self.mean_
            return self._apply_lazily(FittedICA.remove, X - shift, components=components) + shift
        result, component_array = self._fitted, np.ravel(components)
        if component_array.size and component_array.dtype.kind not in "iu":
            raise _options.make_option_error("components", components, "a list of integers")
        indices, n_threads = component_array.tolist(), resolve_thread_count(self.n_threads)

        def clean_recording(recording: _core.Recording) -> _core.Recording:
            if self._is_input_centred:
                cleaned = result.model.remove(recording, indices)
            else:
                cleaned = _core.remove_components(result, recording, indices, n_threads)
            return _core.copy_incomplete_rows(cleaned, recording) if self.skip_missing else cleaned

        return copy_labels(
            X, self._apply_to_array(clean_recording, check_input(self, X, reset=False))
        )

    def score_samples(self, X: ArrayLike) -> AnyArray:
        """The log-likelihood of each sample in nats, within the span of the components."""
        if _dask.is_dask_array(X):
            return self._apply_lazily(FittedICA.score_samples, self._centre_lazily(X))
        return self._apply_centred(self._model.log_likelihood, X).ravel()

    def score(self, X: ArrayLike, y: object = None) -> float:
        """The mean log-likelihood of a sample. Compare it only at equal `n_components_`."""
        scores = self.score_samples(X)
        return float(scores[np.isfinite(scores) if self.skip_missing else ...].mean(dtype=float))

    def interference(self, X: ArrayLike | None = None) -> Array:
        """Entry [i, j] is the power of source j to expect in component i, relative to its own.

        It is the Cramér-Rao bound. Methods other than "adaptive" need X, the data that was fitted.
        """
        recording = None if X is None else wrap_recording(check_input(self, X, reset=False))
        options = _options.create_options(self.n_threads)
        return _core.expected_interference(self._fitted, recording, options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the fit as a model.json, which `load` and the `unmix` command read."""
        _core.save_model(self._fitted, path)

    def report(
        self,
        X: ArrayLike,
        path: str | os.PathLike[str],
        *,
        title: str = "",
        channel_names: Sequence[str] | None = None,
        sampling_rate: float | None = None,
        audio: bool = False,
        leave_out: LeaveOut | None = None,
    ) -> None:
        """Writes the report of the fit to X as one HTML file, which works offline.

        The names default to a DataFrame's columns; 10-10 labels such as "Fp1" give scalp maps.
        `sampling_rate` is in Hz. With `audio`, each component gets a player. The samples in
        `leave_out`, which is as for `fit`, are not drawn or measured.
        """
        data, options = check_input(self, X, reset=False), _core.ReportOptions()
        names = self._model.channels if channel_names is None else channel_names
        options.title = title
        if leave_out is not None:
            options.leave_out(_options.convert_to_intervals(leave_out, len(data)))
        recording = _report.make_report_recording(data, names, sampling_rate, audio=audio)
        _core.write_fit_report(
            self._fitted, recording, options, path, resolve_thread_count(self.n_threads)
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.skip_missing
        return tags

    def _apply_to_array(
        self, step: Callable[[_core.Recording], _core.Recording], data: AnyArray
    ) -> AnyArray:
        return apply_step(
            step, data, self.n_threads, skip_missing=self.skip_missing, hint=_MISSING_VALUES_HINT
        )

    def _apply_centred(
        self, step: Callable[[_core.Recording], _core.Recording], X: ArrayLike
    ) -> AnyArray:
        result, data = self._fitted, check_input(self, X, reset=False)
        if self._is_input_centred or not result.centred_per_file:
            return self._apply_to_array(step, data)
        n_threads = resolve_thread_count(self.n_threads)
        return self._apply_to_array(
            lambda rows: step(_core.centre_like_fit(result, rows, n_threads)), data
        )

    def _centre_lazily(self, X: Any) -> Any:
        return X - (_dask.compute_mean(X) - self.mean_) if self._fitted.centred_per_file else X

    def _apply_lazily(self, method: Callable[..., AnyArray], X: Any, **arguments: Any) -> AnyArray:
        # Tasks get a copy, so that a later fit does not change the result. Dask provides the
        # threads.
        copy = FittedICA().set_output(transform="default")
        copy._result, copy.n_features_in_ = self._fitted, self.n_features_in_
        copy.n_threads, copy.skip_missing = 1, self.skip_missing
        copy._is_input_centred = True
        lazy: AnyArray = _dask.map_rows(partial(method, copy, **arguments), X)
        return lazy
