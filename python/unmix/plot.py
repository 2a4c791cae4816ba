"""Plots of a fit. Needs matplotlib, which the extra `unmix[plot]` installs."""

from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from unmix._arrays import AnyArray, convert_to_array
from unmix._ica import ICA

__all__ = ["history", "sources"]

# More columns than a figure has pixels.
_MAX_COLUMNS = 4000


def sources(
    values: ArrayLike,
    sampling_rate: float | None = None,
    labels: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draws each column of a samples x sources array as a trace, scaled to fill its own row.

    The labels are by default a DataFrame's columns, or else IC0, IC1 and so on.
    """
    table = convert_to_array(values)
    table = table.reshape(len(table), -1)
    count = table.shape[1]
    if labels is None:
        labels = getattr(values, "columns", [f"IC{row}" for row in range(count)])
    if ax is None:
        ax = plt.subplots(figsize=(10, 1 + 0.45 * count), layout="constrained")[1]

    samples, traces = _compute_envelope(table)
    low, high = np.nanmin(traces, axis=0), np.nanmax(traces, axis=0)
    heights = (traces - (low + high) / 2) / np.where(high > low, high - low, 1)
    ax.plot(samples / (sampling_rate or 1), np.arange(count) - 0.9 * heights, linewidth=0.6)
    ax.set_yticks(range(count), list(map(str, labels)), parse_math=False)
    ax.set(ylim=(count - 0.5, -0.5), xlabel="Time (s)" if sampling_rate else "Sample")
    ax.margins(x=0)
    return ax


def _compute_envelope(table: AnyArray) -> tuple[AnyArray, AnyArray]:
    """Decimates a long `table` to the minimum and maximum of each interval, preserving spikes."""
    if len(table) <= 2 * _MAX_COLUMNS:
        return np.arange(len(table)), table.astype(np.float64)
    starts = np.linspace(0, len(table), _MAX_COLUMNS, endpoint=False, dtype=int)
    extremes = np.stack([np.fmin.reduceat(table, starts), np.fmax.reduceat(table, starts)], axis=1)
    return starts.repeat(2), extremes.reshape(-1, table.shape[1]).astype(np.float64)


def history(ica: ICA, field: str = "gradient", ax: Axes | None = None) -> Axes:
    """Draws the "gradient", or another field of a fit's `history_`, against the iteration.

    The warm-up of "adaptive" is excluded, since it has another scale.
    """
    if ax is None:
        ax = plt.subplots(figsize=(6, 3.5), layout="constrained")[1]
    values = ica.history_[field]
    steps = np.arange(ica.n_warm_up_, len(values))
    ax.plot(steps, values[steps], marker=".", label=ica.method)
    ax.set(xlabel="Iteration", ylabel=field.capitalize())
    ax.set_yscale("log" if field == "gradient" else "linear")
    ax.locator_params(axis="x", integer=True)
    ax.legend()
    return ax
