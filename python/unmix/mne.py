"""Fits MNE's Raw and Epochs, and returns MNE's own ICA object. Needs the package `mne`."""

from typing import Any

import mne
import numpy as np

from unmix import _core
from unmix._arrays import Array
from unmix._findings import emit_warnings
from unmix._ica import ICA
from unmix._mne_parameters import translate_parameters, unwrap_scalar

__all__ = ["fit"]


def fit(
    inst: Any,
    n_components: float | None = None,
    *,
    picks: Any = None,
    start: float | None = None,
    stop: float | None = None,
    decim: int | None = None,
    reject: dict[str, float] | None = None,
    flat: dict[str, float] | None = None,
    tstep: float = 2.0,
    reject_by_annotation: bool = True,
    noise_cov: Any = None,
    allow_ref_meg: bool = False,
    verbose: bool | str | int | None = None,
    **parameters: Any,
) -> Any:
    """Returns a fitted `mne.preprocessing.ICA` for a Raw or Epochs, which is not changed.

    `n_components` is a count or a fraction of the variance, and by default the rank of the data.
    It takes the arguments of MNE's `ICA` and its `fit`, among them `method`, `fit_params`,
    `max_iter` and `rng`. Any other goes to `unmix.ICA`.
    """
    n_components = unwrap_scalar(n_components)
    # `read_ica` passes this value to MNE's constructor, so it must be valid there.
    saved_n_components = None if isinstance(n_components, str) else n_components
    # "infomax" is the only method for which MNE imports no other package.
    ica = _Fitter(
        saved_n_components, method="infomax", noise_cov=noise_cov, allow_ref_meg=bool(allow_ref_meg)
    )
    ica.n_components = None
    ica.estimator = estimator = ICA(n_components, **translate_parameters(parameters))
    ica.fit(
        inst,
        picks=picks,
        start=start,
        stop=stop,
        decim=decim,
        reject=reject,
        flat=flat,
        tstep=tstep,
        reject_by_annotation=reject_by_annotation,
        verbose=verbose,
    )
    # MNE has sorted the components by their variance over all samples, the bad ones too.
    ica.set_mixing(estimator.mixing_)
    del ica.estimator
    ica.__class__ = mne.preprocessing.ICA
    ica.method = "unmix"
    ica.n_components = saved_n_components
    ica.max_iter = estimator.max_iter
    ica.fit_params = {"method": estimator.method, "max_iter": estimator.max_iter}
    emit_warnings(estimator.findings_)
    return ica


class _Fitter(mne.preprocessing.ICA):
    """Reuses MNE's channel and sample selection, projection and scaling."""

    estimator: ICA

    def set_mixing(self, mixing: Array) -> None:
        """Sets the two square matrices, from a channels x components one."""
        self.mixing_matrix_ = self.pca_components_[: self.n_components_] @ mixing
        self.unmixing_matrix_ = np.linalg.inv(self.mixing_matrix_)

    def _fit(self, data: Array, fit_type: str) -> None:
        self._check_finite(data)
        self._compute_pre_whitener(data)
        self._project_on_maxwell_rank(data)
        data = self._pre_whiten(data)
        # FIF files store float32, which is not detectable after MNE's calibration, filters and
        # scaling. A direction with less variance than that rounding noise is not a source.
        steps = np.finfo(np.float32).eps * np.sqrt(
            np.einsum("ij,ij->i", data, data) / data.shape[1]
        )
        recording = _core.array_recording(data.T, self.ch_names, rounding_steps=steps.tolist())

        options = self.estimator._make_options()
        preparation = options.preparation
        component_count, variance_fraction = preparation.n_components, preparation.variance_share
        is_automatic = preparation.auto_components
        preparation.n_components, preparation.variance_share = None, None
        preparation.auto_components = False
        whitened = _core.whiten(recording, options)
        dewhitening = whitened.whitening.dewhitening
        if (
            is_automatic
            or variance_fraction is not None
            or (component_count is not None and component_count < dewhitening.shape[1])
        ):
            del whitened
            preparation.n_components, preparation.variance_share = (
                component_count,
                variance_fraction,
            )
            preparation.auto_components = is_automatic
            whitened = _core.whiten(recording, options)
        self.estimator._result = _core.fit(whitened, options)
        self._copy_fit_attributes(self.estimator, dewhitening)
        self.current_fit = fit_type

    def _check_finite(self, data: Array) -> None:
        # Runs before MNE's scaling propagates a non-finite value to every channel of its type.
        for channel in np.flatnonzero(~np.isfinite(data.sum(axis=1))):
            raise _core.InputError(
                f"channel {self.ch_names[channel]!r} contains NaN or infinity; mark the channel as "
                "bad, or those times with a BAD_ annotation, as annotate_nan does"
            )

    def _project_on_maxwell_rank(self, data: Array) -> None:
        """Reduces the MEG rows of `data`, MNE's own copy, to the rank that the header states.

        A limit on the total count is insufficient, since the EEG channels have a separate rank.
        """
        meg = mne.pick_types(self.info, meg=True, ref_meg=False, exclude=())
        if len(meg) == 0 or not self.info["proc_history"]:
            return
        info = mne.pick_info(self.info, meg)
        with info._unlock():
            info["projs"] = [projector for projector in info["projs"] if projector["active"]]
        header = mne.io.RawArray(np.zeros((len(meg), 1)), info, verbose="error")
        rank = int(sum(mne.compute_rank(header, "info", verbose="error").values()))
        if not 0 < rank < len(meg):
            return
        signals = data[meg]
        mean = signals.mean(axis=1, keepdims=True)
        signals -= mean
        scale = np.linalg.norm(signals, axis=1, keepdims=True)
        signals /= np.where(scale > 0, scale, 1)
        axes = np.linalg.eigh(signals @ signals.T).eigenvectors[:, -rank:]
        data[meg] = (scale * axes) @ (axes.T @ signals) + mean

    def _copy_fit_attributes(self, estimator: ICA, dewhitening: Array) -> None:
        """MNE keeps a full orthonormal basis, and square matrices on its leading axes."""
        component_count = estimator.n_components_
        spaces = np.split(np.linalg.svd(estimator.mixing_)[0], [component_count], axis=1)
        axes = np.hstack([space @ np.linalg.svd(space.T @ dewhitening)[0] for space in spaces]).T
        self.pca_components_ = axes
        self.pca_explained_variance_ = np.square(axes @ dewhitening).sum(axis=1)
        self.pca_mean_ = estimator.mean_.copy()
        self.n_components_ = component_count
        self.set_mixing(estimator.mixing_)
        self.n_iter_ = estimator.n_iter_
        self.converged_ = estimator.converged_
        self._update_ica_names()
