"""The fitted attributes of `ICA`."""

import numpy as np
from sklearn.utils.validation import check_is_fitted

from unmix import _core
from unmix._arrays import AnyArray, Array
from unmix._findings import Finding, convert_findings
from unmix._transformer import Transformer

_HISTORY_DTYPE = np.dtype(
    [("loss", float), ("gradient", float), ("n_samples", int), ("seconds", float)]
)


class FitAttributes(Transformer):
    """Read-only views of the library's result, which a subclass stores in `_result`."""

    _result: _core.Result

    @property
    def components_(self) -> Array:
        """The unmixing matrix, components x channels: S = (X - mean_) @ components_.T."""
        return _make_read_only(self._model.unmixing)

    @property
    def mixing_(self) -> Array:
        """Channels x components: each column is the pattern of one source on the channels."""
        return _make_read_only(self._model.mixing)

    @property
    def mean_(self) -> Array:
        """The mean of each channel, over the samples that were fitted."""
        return _make_read_only(self._model.mean)

    @property
    def n_components_(self) -> int:
        """The number of components found."""
        return self._model.n_components

    @property
    def explained_variance_(self) -> Array:
        """The variance that each component contributes, summed over the channels."""
        return _make_read_only(self._model.explained_variance)

    @property
    def explained_variance_ratio_(self) -> Array:
        """`explained_variance_` as a fraction of the data's total variance."""
        return _make_read_only(self._model.explained_variance_ratio)

    @property
    def densities_(self) -> list[_core.Density]:
        """The density of each source: learned, given, or else a standard one."""
        return self._model.densities

    @property
    def converged_(self) -> bool:
        """Whether the fit reached its tolerance."""
        return self._fitted.summary.converged

    @property
    def termination_reason_(self) -> str:
        """The rule that ended the fit.

        "gradient_tolerance", "step_tolerance" and "loss_tolerance" count as convergence;
        "max_iterations" and "no_descent" do not. It is "unknown" for a model saved by 0.2.0.
        """
        return self._fitted.summary.termination_reason

    @property
    def gradient_(self) -> float:
        """The gradient that the fit reached."""
        return self._fitted.summary.gradient

    @property
    def n_iter_(self) -> int:
        """The number of iterations."""
        return self._fitted.summary.n_iterations

    @property
    def n_passes_(self) -> float:
        """The solver's work, in passes over all samples."""
        return self._fitted.summary.n_passes

    @property
    def n_samples_(self) -> int:
        """The number of samples that were fitted, after exclusions."""
        return self._fitted.summary.n_samples

    @property
    def history_(self) -> AnyArray:
        """The start and each iteration, as records: "loss", "gradient", "n_samples", "seconds"."""
        history = self._fitted.summary.history
        return np.array(
            [(it.loss, it.gradient, it.n_samples, it.seconds) for it in history], _HISTORY_DTYPE
        )

    @property
    def n_warm_up_(self) -> int:
        """The number of leading records of `history_` from the warm start of "adaptive".

        Their loss and gradient are those of a contrast, and not comparable with later records.
        """
        return self._fitted.summary.n_warm_up

    @property
    def negentropy_(self) -> Array:
        """The negentropy of each source, in nats."""
        return _make_read_only(self._fitted.diagnostics.negentropy)

    @property
    def gaussian_components_(self) -> list[int]:
        """The components indistinguishable from Gaussian. Two or more are not identifiable."""
        return self._fitted.diagnostics.gaussian_components

    @property
    def stability_(self) -> Array:
        """The stability index of each component, from 0 to 1. Empty if `n_runs` is 1."""
        return _make_read_only(self._fitted.stability.index)

    @property
    def central_components_(self) -> Array:
        """The most central estimate among the runs, from which each component was refined."""
        return _make_read_only(self._fitted.stability.central)

    @property
    def sweep_(self) -> AnyArray:
        """For each entry of `sweep`, a record of "n_components" and "n_stable"."""
        steps = [(step.n_components, step.n_stable) for step in self._fitted.sweep]
        return np.array(steps, [("n_components", int), ("n_stable", int)])

    @property
    def findings_(self) -> list[Finding]:
        """The diagnostics that the fit issued as warnings."""
        return convert_findings(self._fitted.findings)

    @property
    def _fitted(self) -> _core.Result:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._result

    @property
    def _model(self) -> _core.Model:
        return self._fitted.model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_result")


def _make_read_only(array: Array) -> Array:
    # `array` is a copy, so a write to it would not update the model.
    array.flags.writeable = False
    return array
