"""The pipeline of `unmix fit`, from files to a fitted estimator."""

import os
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from unmix import _core
from unmix._ica import ICA
from unmix._options import set_option
from unmix._reading import Channels, PathLike, make_selection, pop_read_options


def fit_file(
    path: PathLike | Sequence[PathLike],
    *,
    channels: Channels = (),
    exclude: Channels = (),
    highpass: float | None = None,
    lowpass: float = 0,
    notch: float | Sequence[float] = (),
    leave_out: Sequence[tuple[float, float]] = (),
    keep_bad: bool = False,
    eog: Channels = (),
    ecg: Channels = (),
    **parameters: Any,
) -> ICA:
    """Fits one or more files as `unmix fit` does, with the same defaults and the same result.

    The named arguments are the command's options: frequencies are in Hz, and `leave_out` holds
    (begin, end) pairs in seconds. `parameters` are those of `ICA`, and the options of `read`.
    """
    paths = [path] if isinstance(path, str | os.PathLike) else list(path)
    read_options, plan = pop_read_options(parameters), _core.FitPlan()
    plan.selection = make_selection(channels, exclude)
    for field, name, value in [
        ("highpass", "highpass", highpass),
        ("lowpass", "lowpass", lowpass),
        ("notches", "notch", np.ravel(notch).tolist()),
        ("keeps_bad_intervals", "keep_bad", keep_bad),
        ("eog", "eog", np.ravel(eog).tolist()),
        ("ecg", "ecg", np.ravel(ecg).tolist()),
    ]:
        set_option(plan, field, name, value)
    for begin, end in leave_out:
        plan.exclude_seconds(begin, end)

    def compute_result(options: _core.Options) -> _core.Result:
        result, messages = _core.fit_files(paths, read_options, plan, options)
        for message in messages:
            warnings.warn(message, stacklevel=4)
        return result

    ica = ICA(**parameters)
    ica._run_fit(compute_result, ica._make_options())
    ica._set_features_from_model()
    return ica
