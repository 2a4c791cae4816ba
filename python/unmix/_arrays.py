"""Arrays to and from the library's recordings, without a copy."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from unmix import _core

Array = NDArray[np.float64]
AnyArray = NDArray[Any]

_READABLE_TYPES = frozenset(map(np.dtype, "?bBhHiIlLqQfd"))


def is_readable(data: object) -> bool:
    """Whether `data` is a non-empty 2-D array that the library can read without a copy."""
    return (
        type(data) is np.ndarray
        and data.ndim == 2
        and data.dtype in _READABLE_TYPES
        and data.size > 0
    )


def convert_to_array(data: ArrayLike) -> AnyArray:
    """Converts `data` to a dtype that the library reads. Masked values become NaN."""
    if type(data) is not np.ndarray and np.ma.is_masked(data):
        return np.asarray(np.ma.filled(np.ma.asarray(data).astype(np.float64), np.nan))
    array = np.asarray(data)
    if array.dtype in _READABLE_TYPES:
        return array
    if array.dtype.kind == "c":
        raise _core.InputError("complex data is not supported")
    native = array.dtype.newbyteorder("=")
    if native in _READABLE_TYPES:
        return array.astype(native)
    return array.astype(np.float32 if native == np.float16 else np.float64)


def wrap_recording(data: ArrayLike, names: Sequence[str] = ()) -> _core.Recording:
    """Wraps the samples x channels array `data` as a recording, without a copy."""
    return _core.array_recording(convert_to_array(data), names)


def get_result_dtype(data: AnyArray) -> DTypeLike:
    """float32 for float32 data, and otherwise float64."""
    return np.float32 if data.dtype == np.float32 else np.float64


def resolve_thread_count(n_threads: int | None) -> int:
    """Converts `n_threads` to the library's convention, in which 0 selects all cores."""
    return 0 if n_threads is None or n_threads == -1 else n_threads


def read_recording(
    recording: _core.Recording, template: AnyArray, n_threads: int | None = None
) -> AnyArray:
    """Evaluates `recording` into a new array with the dtype and memory order of `template`."""
    shape = (recording.n_samples, recording.n_channels)
    out = np.empty(shape, get_result_dtype(template), order="F" if template.flags.fnc else "C")
    recording.read_into(out, resolve_thread_count(n_threads))
    return out


def apply_step(
    step: Callable[[_core.Recording], _core.Recording],
    data: AnyArray,
    n_threads: int | None = None,
    *,
    skip_missing: bool = False,
    hint: str = "",
) -> AnyArray:
    """Applies `step` to `data`. `hint` is appended to the error message for NaN or infinity."""
    recording = _core.array_recording(data, ())
    result = step(recording)
    if not skip_missing:
        result = _core.reject_missing(result, recording, hint)
    return read_recording(result, data, n_threads)
