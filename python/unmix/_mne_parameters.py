"""Translates the parameters of `mne.preprocessing.ICA` into those of `unmix.ICA`."""

from typing import Any

import numpy as np

from unmix import _core
from unmix._fastica import FASTICA_CONTRASTS
from unmix._picard import PICARD_CONTRASTS

# These entries of `fit_params` affect the optimiser in MNE, not the objective.
_IGNORED_FIT_PARAMS = frozenset(
    {"w_init", "whiten_solver", "verbose"}
    | {"m", "ls_tries", "lambda_min", "fastica_it", "check_fun", "centering"}
    | {"weights", "l_rate", "block", "w_change", "anneal_deg", "anneal_step", "n_subgauss"}
    | {"kurt_size", "ext_blocks", "blowup", "blowup_fac", "n_small_angle", "use_bias"}
)


def translate_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
    """Translates `rng`, `fit_params`, `max_iter="auto"` and MNE's methods; copies the others."""
    translated = {name: unwrap_scalar(value) for name, value in parameters.items()}
    if (rng := translated.pop("rng", None)) is not None:
        if translated.get("random_state") is not None:
            raise TypeError("Specify only one of rng or random_state")
        is_supported = isinstance(rng, int | np.random.RandomState)
        translated["random_state"] = rng if is_supported else np.random.default_rng(rng)
    if translated.get("max_iter") == "auto":
        del translated["max_iter"]

    fit_params = {
        name: unwrap_scalar(value)
        for name, value in (translated.pop("fit_params", None) or {}).items()
        if name not in _IGNORED_FIT_PARAMS and value is not None
    }
    translated |= {name: fit_params.pop(name) for name in ("max_iter", "tol") if name in fit_params}
    method = translated.get("method")
    if method is None and fit_params:
        method = "picard" if fit_params.keys() & {"ortho", "extended"} else "fastica"
    if method == "infomax":
        translated |= _translate_infomax(fit_params)
    elif method in ("picard", "picard-o"):
        translated |= _translate_picard(fit_params, ortho=method == "picard-o")
    elif method == "fastica":
        translated |= _translate_fastica(fit_params)
    elif method == "jamica":
        translated["method"] = "adaptive"
    if fit_params:
        raise _core.OptionError(
            f"fit_params has {sorted(fit_params)}, which method={method!r} does not take"
        )
    return translated


def unwrap_scalar(value: Any) -> Any:
    """A NumPy scalar as a Python one, which MNE can write to a file."""
    return value.item() if isinstance(value, np.generic) else value


def _translate_infomax(fit_params: dict[str, Any]) -> dict[str, Any]:
    if fit_params.pop("extended", False):
        return {"method": "picard"}
    return {"method": "picard", "densities": "logistic"}


def _translate_picard(fit_params: dict[str, Any], ortho: bool) -> dict[str, Any]:
    translated: dict[str, Any] = {}
    if "ortho" in fit_params:
        translated["extended"] = ortho = bool(fit_params.pop("ortho"))
    if "extended" in fit_params:
        translated["extended"] = bool(fit_params.pop("extended"))
    if "fun" in fit_params:
        contrast = _look_up_contrast(fit_params.pop("fun"), PICARD_CONTRASTS)
        translated["contrast"], translated["contrast_parameter"] = contrast
    return translated | {"method": "picard-o" if ortho else "picard"}


def _translate_fastica(fit_params: dict[str, Any]) -> dict[str, Any]:
    translated: dict[str, Any] = {"method": "fastica"}
    if fit_params.pop("algorithm", None) == "deflation":
        translated["deflation"] = True
    if "fun" in fit_params:
        translated["contrast"] = _look_up_contrast(fit_params.pop("fun"), FASTICA_CONTRASTS)
    alpha = fit_params.pop("fun_args", {}).get("alpha")
    if alpha is not None and translated.get("contrast", "logcosh") == "logcosh":
        translated["contrast_parameter"] = float(alpha)
    return translated


def _look_up_contrast(fun: object, contrasts: dict[str, Any]) -> Any:
    if not isinstance(fun, str) or fun not in contrasts:
        raise _core.OptionError(
            f"fit_params['fun'] is {fun!r}, but must be one of {list(contrasts)}; "
            "pass a function as contrast="
        )
    return contrasts[fun]
