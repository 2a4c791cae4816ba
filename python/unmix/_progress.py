"""The progress line of a fit."""

import sys
import time

from unmix import _core

_REDRAW_SECONDS = 0.1


class ProgressLine:
    """Overwrites one line with a carriage return, which terminals and notebooks both support."""

    def __init__(self) -> None:
        self._n_iterations = 0
        self._next_redraw_time = 0.0
        self._width = 0

    def __call__(self, iteration: _core.Iteration) -> None:
        if time.monotonic() >= self._next_redraw_time:
            self._next_redraw_time = time.monotonic() + _REDRAW_SECONDS
            self._draw_line(
                f"iteration {self._n_iterations}: loss {iteration.loss:.6g}, "
                f"gradient {iteration.gradient:.1e}, {iteration.n_samples} samples"
            )
        self._n_iterations += 1

    def print_summary(self, summary: _core.Summary) -> None:
        """Replaces the line with the outcome."""
        outcome = "converged" if summary.converged else "did not converge"
        self._draw_line(
            f"{summary.method} {outcome} in {summary.n_iterations} iterations; "
            f"gradient {summary.gradient:.1e}",
            end="\n",
        )

    def _draw_line(self, text: str, end: str = "") -> None:
        self._width = max(self._width, len(text))
        # Not stderr, which notebooks display as an error.
        sys.stdout.write(f"\r{text:{self._width}}{end}")
        sys.stdout.flush()
