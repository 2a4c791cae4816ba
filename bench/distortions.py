"""Acquisition faults for the robustness benchmark. Each modifies a mixture in place."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bench.workloads import Array


@dataclass
class Mixture:
    """Samples x channels of unit variance, their sources, and a mask of the uncorrupted rows."""

    sources: Array
    data: Array
    is_valid: NDArray[np.bool_]


Distortion = Callable[[Generator, Mixture], None]


def clip_quantiles(_: Generator, mixture: Mixture, low: float, high: float) -> None:
    """Saturates each channel at its quantiles `low` and `high`."""
    mixture.data = np.clip(mixture.data, *np.quantile(mixture.data, [low, high], axis=0))


def apply_floor(_: Generator, mixture: Mixture) -> None:
    """Sets values below a detection limit, one standard deviation under the mean, to zero."""
    mixture.data = np.maximum(mixture.data + 1, 0)


def quantise_linearly(_: Generator, mixture: Mixture, step: float) -> None:
    """Rounds to integer multiples of `step` standard deviations."""
    mixture.data = np.round(mixture.data / step)


def quantise_logarithmically(_: Generator, mixture: Mixture) -> None:
    """Rounds each magnitude to a power of 1.5."""
    exponents = np.round(np.log(np.abs(mixture.data)) / np.log(1.5))
    mixture.data = np.sign(mixture.data) * 1.5**exponents


def compress_amplitude(_: Generator, mixture: Mixture) -> None:
    """Saturates softly at two standard deviations."""
    mixture.data = np.tanh(mixture.data / 2)


def add_sensor_noise(rng: Generator, mixture: Mixture) -> None:
    """Adds Gaussian noise of 5% of each channel's standard deviation."""
    mixture.data += 0.05 * rng.normal(size=mixture.data.shape)


def add_file_offsets(rng: Generator, mixture: Mixture) -> None:
    """Shifts the baseline of the second half, as when two files are concatenated."""
    mixture.data[len(mixture.data) // 2 :] += 0.2 * rng.normal(size=mixture.data.shape[1])


def select_corrupt_rows(rng: Generator, mixture: Mixture, fraction: float) -> NDArray[np.intp]:
    """Draws row indices at random and marks them as corrupt."""
    rows = rng.choice(len(mixture.data), round(fraction * len(mixture.data)), replace=False)
    mixture.is_valid[rows] = False
    return rows


def set_rows(rng: Generator, mixture: Mixture, value: float, fraction: float) -> None:
    """Sets every channel to `value` in a fraction of the rows."""
    mixture.data[select_corrupt_rows(rng, mixture, fraction)] = value


def set_cells(rng: Generator, mixture: Mixture, value: float, fraction: float) -> None:
    """Sets one random channel to `value` in a fraction of the rows."""
    rows = select_corrupt_rows(rng, mixture, fraction)
    mixture.data[rows, rng.integers(mixture.data.shape[1], size=len(rows))] = value


def add_noise_bursts(rng: Generator, mixture: Mixture) -> None:
    """Adds noise of 100 standard deviations to 5% of the rows."""
    rows = select_corrupt_rows(rng, mixture, 0.05)
    mixture.data[rows] += 100 * rng.normal(size=(len(rows), mixture.data.shape[1]))


def drop_one_channel(_: Generator, mixture: Mixture) -> None:
    """Sets the first channel to zero for a tenth of the recording."""
    rows = slice(len(mixture.data) // 2, len(mixture.data) * 6 // 10)
    mixture.data[rows, 0] = 0
    mixture.is_valid[rows] = False


def add_shared_event(rng: Generator, mixture: Mixture) -> None:
    """Adds a smooth oscillation of 10 standard deviations to all channels, in 1% of the rows."""
    length = len(mixture.data) // 100
    rows = slice(30 * length, 31 * length)
    phases = np.linspace(0, 4 * np.pi, length)[:, None] + rng.random(mixture.data.shape[1])
    gains = 10 * rng.normal(size=mixture.data.shape[1])
    mixture.data[rows] += np.hanning(length)[:, None] * np.sin(phases) * gains
    mixture.is_valid[rows] = False


SINGLE_DISTORTIONS: dict[str, Distortion] = {
    "5% clipped": partial(clip_quantiles, low=0.025, high=0.975),
    "20% clipped": partial(clip_quantiles, low=0.1, high=0.9),
    "5% clipped above": partial(clip_quantiles, low=0, high=0.95),
    "soft saturation": compress_amplitude,
    "floor at zero": apply_floor,
    "steps of 0.25": partial(quantise_linearly, step=0.25),
    "steps of 0.6": partial(quantise_linearly, step=0.6),
    "logarithmic steps": quantise_logarithmically,
    "10% sentinel rows": partial(set_rows, value=-9999, fraction=0.1),
    "10% sentinel cells": partial(set_cells, value=-9999, fraction=0.1),
    "5% noise bursts": add_noise_bursts,
    "5% zero rows": partial(set_rows, value=0, fraction=0.05),
    "10% zero cells": partial(set_cells, value=0, fraction=0.1),
    "channel dropout": drop_one_channel,
    "sensor noise": add_sensor_noise,
    "file offsets": add_file_offsets,
    "shared event": add_shared_event,
}
PAIRS = [
    ("5% clipped", "steps of 0.25"),
    ("sensor noise", "5% clipped above"),
    ("shared event", "5% clipped"),
    ("file offsets", "floor at zero"),
    ("steps of 0.25", "10% sentinel cells"),
    ("5% clipped", "10% sentinel rows"),
    ("sensor noise", "channel dropout"),
]
DISTORTIONS: dict[str, list[Distortion]] = {
    "none": [],
    **{name: [distort] for name, distort in SINGLE_DISTORTIONS.items()},
    **{" + ".join(pair): [SINGLE_DISTORTIONS[name] for name in pair] for pair in PAIRS},
}
