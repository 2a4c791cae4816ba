"""Writes the tables that a benchmark prints into its region of docs/performance.md."""

import io
import os
import platform
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import redirect_stdout
from importlib import metadata
from pathlib import Path

PAGE_PATH = Path(__file__).parents[1] / "docs" / "performance.md"
TABLE_PATTERN = re.compile(r"^### .*\n(?:\n\|.*)+", re.MULTILINE)


class _TeeBuffer(io.StringIO):
    """Stores text, and forwards it to the standard output that was current at construction."""

    def __init__(self) -> None:
        super().__init__()
        self._stdout = sys.stdout

    def write(self, text: str) -> int:
        self._stdout.write(text)
        self._stdout.flush()
        return super().write(text)


def capture_tables(run_benchmark: Callable[[], None]) -> list[str]:
    """Calls `run_benchmark`, and returns the titled Markdown tables in what it prints."""
    with redirect_stdout(_TeeBuffer()) as output:
        run_benchmark()
    return TABLE_PATTERN.findall(output.getvalue())


def describe_environment(unmix_version: str, distributions: Iterable[str]) -> str:
    """One line with the processor, the usable core count and the versions of `distributions`."""
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    processor = model[1] if model else platform.machine()
    core_count = len(os.sched_getaffinity(0))
    versions = [f"unmix {unmix_version}"]
    versions += [f"{name} {metadata.version(name)}" for name in distributions]
    return f"Processor: {processor}. Cores: {core_count}. Versions: {', '.join(versions)}."


def replace_region(page_path: Path, name: str, content: str) -> None:
    """Replaces the text between the markers of benchmark `name` with `content`.

    Raises ValueError, without writing, unless each marker occurs once and in the right order.
    """
    begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
    text = page_path.read_text(encoding="utf-8")
    if text.count(begin) != 1 or text.count(end) != 1 or text.index(end) < text.index(begin):
        raise ValueError(f"{page_path} must contain one {begin} followed by one {end}")
    prefix, suffix = text.partition(begin)[0], text.partition(end)[2]
    page_path.write_text(f"{prefix}{begin}\n\n{content}\n\n{end}{suffix}", encoding="utf-8")
