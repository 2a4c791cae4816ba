"""Converts an array and its metadata to the input of the report."""

import math
from collections.abc import Sequence

from unmix import _core, _options
from unmix._arrays import AnyArray


def make_report_recording(
    data: AnyArray, names: Sequence[str], sampling_rate: float | None, *, audio: bool
) -> _core.Recording:
    """Wraps `data`, without a copy, with the channel `names` and `sampling_rate`."""
    if isinstance(names, str) or len(names) != data.shape[1]:
        raise _options.make_option_error("channel_names", names, f"a list of {data.shape[1]} names")
    if sampling_rate is None and audio:
        raise _options.make_option_error("sampling_rate", sampling_rate, "given for audio")
    if sampling_rate is not None and not 0 < sampling_rate < math.inf:
        raise _options.make_option_error("sampling_rate", sampling_rate, "a number above 0")
    return _core.array_recording(data, list(map(str, names)), sampling_rate or 0, audio=audio)
