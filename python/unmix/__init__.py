"""Fast and accurate independent component analysis. Arrays are samples x channels."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from unmix import measures as measures
    from unmix import mne as mne
    from unmix import plot as plot
    from unmix._core import Density as Density
    from unmix._core import InputError as InputError
    from unmix._core import OptionError as OptionError
    from unmix._experiments import demo as demo
    from unmix._experiments import mix as mix
    from unmix._fastica import FastICA as FastICA
    from unmix._fastica import fastica as fastica
    from unmix._findings import Finding as Finding
    from unmix._findings import FindingWarning as FindingWarning
    from unmix._fit_file import fit_file as fit_file
    from unmix._ica import ICA as ICA
    from unmix._ica import load as load
    from unmix._lingam import LiNGAM as LiNGAM
    from unmix._lingam_stand_ins import DirectLiNGAM as DirectLiNGAM
    from unmix._lingam_stand_ins import ICALiNGAM as ICALiNGAM
    from unmix._match import match as match
    from unmix._picard import Picard as Picard
    from unmix._picard import picard as picard
    from unmix._reading import read as read

    __version__: str

# Each name is imported from its module at first use: scikit-learn takes a second to load.
_MODULE_BY_NAME = {
    "Density": "_core",
    "DirectLiNGAM": "_lingam_stand_ins",
    "FastICA": "_fastica",
    "Finding": "_findings",
    "FindingWarning": "_findings",
    "ICA": "_ica",
    "ICALiNGAM": "_lingam_stand_ins",
    "InputError": "_core",
    "LiNGAM": "_lingam",
    "OptionError": "_core",
    "Picard": "_picard",
    "demo": "_experiments",
    "fastica": "_fastica",
    "fit_file": "_fit_file",
    "load": "_ica",
    "match": "_match",
    "mix": "_experiments",
    "picard": "_picard",
    "read": "_reading",
}
_SUBMODULES = ["measures", "mne", "plot"]


def __dir__() -> list[str]:
    return [*_MODULE_BY_NAME, *_SUBMODULES, "__version__"]


if not TYPE_CHECKING:
    __all__ = list(_MODULE_BY_NAME)

    def __getattr__(name: str) -> object:
        if name in _MODULE_BY_NAME:
            value = getattr(importlib.import_module(f"unmix.{_MODULE_BY_NAME[name]}"), name)
        elif name in _SUBMODULES:
            value = importlib.import_module(f"unmix.{name}")
        elif name == "__version__":
            value = importlib.import_module("unmix._core").version
        else:
            raise AttributeError(f"module 'unmix' has no attribute {name!r}")
        globals()[name] = value
        return value
