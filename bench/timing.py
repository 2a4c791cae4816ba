"""Timing and tables, shared by every benchmark."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")
Job = Callable[[], object]

# OpenBLAS's threads busy-wait after a product, and would take a core from the next measurement.
COOLDOWN_SECONDS = 0.15


def measure_time(job: Callable[[], T], time_budget: float = 0.5) -> tuple[float, T]:
    """The median time and last result of `job`, repeated for `time_budget` seconds."""
    time.sleep(COOLDOWN_SECONDS)
    times: list[float] = []
    while True:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
        if sum(times) >= time_budget:
            return statistics.median(times), result


def format_seconds(value: float) -> str:
    """A time, in three digits."""
    return f"{value * 1000:.3g} ms" if value < 0.9995 else f"{value:.3g} s"


def format_ratio(value: float) -> str:
    """Formats a speed-up factor."""
    return f"{value:.1f}x" if value < 100 else f"{value:.0f}x"


def format_comparison(unmix_job: Job, baseline: Job | None) -> str:
    """The time of `unmix_job`, and its speed-up over `baseline` if that is not None."""
    unmix_time = measure_time(unmix_job, time_budget=0.1)[0]
    if baseline is None:
        return format_seconds(unmix_time)
    speedup = measure_time(baseline, time_budget=0.1)[0] / unmix_time
    speedup_text = format_ratio(speedup) if speedup >= 0.1 else f"{speedup:.2f}x"
    return f"{format_seconds(unmix_time)}, {speedup_text}"


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table, each row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
