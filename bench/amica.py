"""Accuracy against time, with AMICA as a baseline. Generates the README's plot."""

import statistics
from functools import partial
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bench import bach_jordan
from bench.implementations import Implementation, fit_amica
from bench.quality import compute_amari_error
from bench.separation import EEG_IMPLEMENTATIONS, score_on_eeg
from bench.timing import format_seconds, measure_time, print_table

Points = dict[str, tuple[float, float]]

PLOT = Path(__file__).parents[1] / "docs" / "images" / "accuracy-and-time.png"
SHAPE = (8, 4000)
TITLE = "{} known sources x {} samples".format(*SHAPE)
IMPLEMENTATIONS: dict[str, Implementation] = {**EEG_IMPLEMENTATIONS, "AMICA": fit_amica}


def score_on_mixtures(implementation: Implementation) -> tuple[float, float]:
    """The median time and the mean Amari error of ten draws."""
    times, errors = [], []
    for seed in range(10):
        data, mixing = bach_jordan.generate_mixture(*SHAPE, seed)
        time, unmixing = measure_time(partial(implementation, data, seed), time_budget=0.05)
        times.append(time)
        errors.append(compute_amari_error(unmixing, mixing, data))
    return statistics.median(times), statistics.mean(errors)


def draw_panel(axes: Axes, points: Points, title: str, measure: str) -> None:
    """One labelled point for each implementation."""
    for name, point in points.items():
        colour = "#c2410c" if name.startswith("unmix") else "#475569"
        axes.plot(*point, "o", color=colour, markersize=9 if name == "unmix" else 6)
        is_wrapped = "," in name  # Two-line labels go below the point, others above.
        axes.annotate(
            name.replace(", ", "\n"),
            point,
            xytext=(0, -28 if is_wrapped else 8),
            textcoords="offset points",
            ha="center",
            color=colour,
            weight="bold" if name == "unmix" else "normal",
        )
    axes.set(xscale="log", xlabel="Time of a fit (left is better)", ylabel=measure, title=title)
    axes.xaxis.set_major_formatter(lambda value, _: format_seconds(value))
    axes.margins(0.15)
    axes.spines[["top", "right"]].set_visible(False)


def save_plot(mixed: Points, eeg: Points) -> None:
    """A panel for the known sources, and one for the recording."""
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    draw_panel(left, mixed, TITLE, "Amari error x 100 (up is better)")
    left.invert_yaxis()
    draw_panel(right, eeg, "Real EEG, 32 channels", "Dependence removed, held out (nats)")
    figure.savefig(PLOT, dpi=110)


def run_benchmark() -> None:
    """Prints the figures, and draws them."""
    mixed = {
        name: score_on_mixtures(implementation) for name, implementation in IMPLEMENTATIONS.items()
    }
    rows = ([name, format_seconds(time), f"{error:.1f}"] for name, (time, error) in mixed.items())
    print_table(TITLE, ["Method", "Time", "Amari error x 100"], rows)
    eeg = {
        name: score_on_eeg(implementation, range(1 if implementation is fit_amica else 5))
        for name, implementation in IMPLEMENTATIONS.items()
    }
    # The other rows are in the tables of bench/speed.py and bench/separation.py.
    amica_time, *reductions = eeg["AMICA"]
    print_table(
        "AMICA on eeg32",
        ["Time", "All samples", "Held out"],
        [[format_seconds(amica_time), *(f"{reduction:.3f}" for reduction in reductions)]],
    )
    save_plot(mixed, {name: (time, held_out) for name, (time, _, held_out) in eeg.items()})
