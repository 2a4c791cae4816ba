"""Converts Python values to the library's options. The library validates their ranges."""

from collections.abc import Callable, Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from unmix import _core
from unmix._arrays import Array, resolve_thread_count

ScoreFunction = Callable[[Array], tuple[ArrayLike, ArrayLike, ArrayLike]]
DensityLike = str | _core.Density | ScoreFunction
RandomStateLike = int | np.random.RandomState | np.random.Generator | None
LeaveOut = ArrayLike | Iterable[tuple[int, int] | range | slice]


def make_option_error(name: str, value: object, requirement: str) -> _core.OptionError:
    """The error for a parameter `name` whose `value` violates `requirement`."""
    return _core.OptionError(f"{name} is {value!r}, but must be {requirement}")


def set_option(target: object, field: str, name: str, value: object) -> None:
    """Sets `field` of `target` to `value`. `name` is the parameter name for error messages."""
    try:
        setattr(target, field, value.item() if isinstance(value, np.generic) else value)
    except TypeError:
        raise _core.OptionError(
            f"{name} is {value!r}, of the unsupported type {type(value).__name__}"
        ) from None


def create_options(n_threads: int | None) -> _core.Options:
    """Default options, for a job that Ctrl-C stops. As in joblib, -1 means every core."""
    try:
        return _core.Options(resolve_thread_count(n_threads))
    except TypeError:
        raise make_option_error("n_threads", n_threads, "an integer or None") from None


def resolve_seed(random_state: RandomStateLike) -> int:
    """Returns an integer unchanged, or draws a seed from the generator (None: the global one)."""
    if isinstance(random_state, int | np.integer) and 0 <= random_state < 2**64:
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if isinstance(random_state, np.random.RandomState):
        return random_state.randint(2**31 - 1)
    if random_state is None:
        return np.random.randint(2**31 - 1)  # noqa: NPY002
    raise make_option_error(
        "random_state", random_state, "an integer in [0, 2**64), a NumPy generator or None"
    )


def set_components(preparation: _core.Preparation, n_components: float | str | None) -> None:
    """An integer `n_components` is a count, and a float a fraction of the variance."""
    if n_components == "auto":
        preparation.auto_components = True
    elif n_components is not None:
        field = "n_components" if isinstance(n_components, Integral) else "variance_share"
        set_option(preparation, field, "n_components", n_components)


def set_start(options: _core.Options, start: ArrayLike) -> None:
    """Sets the initial unmixing matrix to `start`, components x channels."""
    matrix = np.ascontiguousarray(start, dtype=np.float64)
    if matrix.ndim != 2 or matrix.size == 0:
        raise make_option_error("the shape of start", matrix.shape, "components x channels")
    options.set_start(matrix)


def convert_densities(densities: DensityLike | Sequence[DensityLike]) -> list[_core.Density]:
    """Converts one density or several. Sources with the same function are evaluated in one call."""
    if isinstance(densities, str) or not isinstance(densities, Iterable):
        densities = [densities]
    converted_by_id = {id(density): _convert_density(density) for density in densities}
    return [converted_by_id[id(density)] for density in densities]


def _convert_density(density: DensityLike) -> _core.Density:
    if isinstance(density, _core.Density):
        return density
    if isinstance(density, str):
        return _core.parse_density(density)
    if callable(density):
        return _core.custom_density(density)
    raise make_option_error("a density", density, "a name, a function or a Density")


def convert_to_intervals(leave_out: LeaveOut, n_samples: int) -> NDArray[np.intp]:
    """A mask, or a list of pairs, ranges and slices, as rows of (begin, end)."""
    items: Any = [leave_out] if isinstance(leave_out, range | slice) else leave_out
    if isinstance(items, list | tuple):
        items = [_convert_to_pair(item, n_samples) for item in items]
    array = np.asarray(items)
    if array.dtype == np.bool_ and array.shape == (n_samples,):
        return np.flatnonzero(np.diff(array, prepend=False, append=False)).reshape(-1, 2)
    if array.size == 0 or (array.dtype.kind in "iu" and array.shape[1:] == (2,)):
        return np.ascontiguousarray(array.reshape(-1, 2), dtype=np.intp)
    raise _core.OptionError(
        f"leave_out has dtype {array.dtype} and shape {array.shape}, but must be a mask "
        f"of {n_samples} booleans, or a list of (begin, end) pairs of integers"
    )


def _convert_to_pair(item: object, n_samples: int) -> object:
    if isinstance(item, slice):
        item = range(n_samples)[item]
    if not isinstance(item, range):
        return item
    if item.step != 1:
        raise make_option_error("the step of a range in leave_out", item.step, "1")
    return item.start, item.stop
