"""Synthetic mixtures and the demo."""

import os
from typing import NamedTuple

from numpy.typing import ArrayLike

from unmix import _core, _options
from unmix._arrays import AnyArray, Array, convert_to_array, read_recording, wrap_recording


class Mixture(NamedTuple):
    """data = sources @ mixing.T"""

    data: AnyArray
    mixing: Array


def mix(
    sources: ArrayLike, n_channels: int | None = None, random_state: _options.RandomStateLike = 0
) -> Mixture:
    """Mixes the columns of `sources`, by default into as many channels.

    The random matrix is well conditioned, and gives all sources about the same power.
    """
    table, options = convert_to_array(sources), _core.MixOptions()
    options.seed = _options.resolve_seed(random_state)
    if n_channels is not None:
        _options.set_option(options, "n_channels", "n_channels", n_channels)
    mixture = _core.mix(wrap_recording(table), options)
    return Mixture(read_recording(mixture.recording, table), mixture.mixing)


def demo(path: str | os.PathLike[str] = "demo.html") -> dict[str, float]:
    """Writes the page of `unmix demo`. Returns each method's Amari error on its two waves."""
    return dict(_core.write_demo(path))
