"""Recordings from files, by the readers of the `unmix` command."""

import os
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from unmix import _core
from unmix._arrays import Array, resolve_thread_count
from unmix._options import set_option

PathLike = str | os.PathLike[str]
Channels = str | Sequence[str]

# Each reading parameter, and its field in the library.
_READ_OPTIONS = {
    "transpose": "transpose",
    "rate": "sampling_rate",
    "variable": "variable",
    "delimiter": "delimiter",
    "decimal": "decimal_mark",
    "header": "header",
    "skip_lines": "skip_lines",
    "encoding": "encoding",
}


class Signals(NamedTuple):
    """The values as samples x channels, in the file's own units. An unknown rate is 0."""

    data: Array
    channel_names: list[str]
    sampling_rate: float


def pop_read_options(arguments: dict[str, Any]) -> _core.ReadOptions:
    """Removes the reading options from the keyword `arguments`, and returns them."""
    options = _core.ReadOptions()
    for name in _READ_OPTIONS.keys() & arguments.keys():
        set_option(options, _READ_OPTIONS[name], name, arguments.pop(name))
    return options


def make_selection(channels: Channels, exclude: Channels) -> _core.ChannelSelection:
    """The library's form of the arguments `channels` and `exclude`."""
    selection = _core.ChannelSelection()
    set_option(selection, "include", "channels", np.ravel(channels).astype(str).tolist())
    set_option(selection, "exclude", "exclude", np.ravel(exclude).astype(str).tolist())
    return selection


def read(
    path: PathLike,
    *,
    channels: Channels = (),
    exclude: Channels = (),
    n_threads: int | None = None,
    **options: Any,
) -> Signals:
    """Reads a table, or an NPY, EDF, BrainVision, MAT or audio file.

    By default it gives the channels that `unmix fit` would fit. `channels` and `exclude` take
    names, patterns and types, as the command does. `options` are its reading options: `transpose`,
    `rate`, `variable`, `delimiter`, `decimal`, `header`, `skip_lines` and `encoding`.
    """
    threads, read_options = resolve_thread_count(n_threads), pop_read_options(options)
    if options:
        raise TypeError(f"read() got an unexpected keyword argument {next(iter(options))!r}")
    selection = make_selection(channels, exclude)
    recording, names, rate, messages = _core.read_recording(path, read_options, selection, threads)
    for message in messages:
        warnings.warn(message, stacklevel=2)
    data = np.empty((recording.n_samples, recording.n_channels), order="F")
    recording.read_into(data, threads)
    return Signals(data, names, rate)
