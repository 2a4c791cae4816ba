"""Each benchmark replaces its own region of docs/performance.md."""

import re
import sys
from types import SimpleNamespace

import pytest

from bench import __main__ as runner
from bench.results_page import PAGE_PATH, replace_region
from bench.timing import print_table
from bench.workloads import MissingDataError

PREFIX = "Method, in µs\n<!-- begin speed -->"
SUFFIX = "<!-- end speed -->\nText\n<!-- begin peak -->\nother\n<!-- end peak -->\n"
ORIGINAL_TEXT = f"{PREFIX}\nold\n{SUFFIX}"


@pytest.fixture
def page_path(tmp_path):
    path = tmp_path / "performance.md"
    path.write_text(ORIGINAL_TEXT)
    return path


def run_mock_benchmark(monkeypatch, page_path, run_benchmark):
    monkeypatch.setitem(sys.modules, "bench.speed", SimpleNamespace(run_benchmark=run_benchmark))
    monkeypatch.setattr(runner, "PAGE_PATH", page_path)
    monkeypatch.setattr(sys, "argv", ["bench", "speed"])
    runner.main()


def test_replace_region_preserves_other_text(page_path):
    for content in ["first", r"a \| b \1"]:
        replace_region(page_path, "speed", content)
        assert page_path.read_text() == f"{PREFIX}\n\n{content}\n\n{SUFFIX}"


@pytest.mark.parametrize(
    "text",
    [PREFIX, SUFFIX, SUFFIX + PREFIX, 2 * ORIGINAL_TEXT],
    ids=["no_end", "no_begin", "reversed", "duplicate"],
)
def test_replace_region_rejects_invalid_markers(page_path, text):
    page_path.write_text(text)
    with pytest.raises(ValueError, match="begin speed"):
        replace_region(page_path, "speed", "new")
    assert page_path.read_text() == text


def test_benchmark_prints_and_writes_tables(monkeypatch, capsys, page_path):
    def run_benchmark():
        print_table("First", ["A", "B"], [[1, 2]])
        print("library log message")
        print_table("Second", ["C"], [[3], [4]])

    run_mock_benchmark(monkeypatch, page_path, run_benchmark)
    first = "### First\n\n| A | B |\n|---|---|\n| 1 | 2 |\n"
    second = "### Second\n\n| C |\n|---|\n| 3 |\n| 4 |\n"
    assert capsys.readouterr().out == f"\n{first}library log message\n\n{second}"
    environment = r"Processor: .+\. Cores: \d+\. Versions: unmix \d.*scikit-learn \d.*\n\n"
    expected = re.escape(f"{PREFIX}\n\n{first}\n{second}\n") + environment + re.escape(SUFFIX)
    assert re.fullmatch(expected, page_path.read_text())


def test_skipped_benchmark_preserves_region(monkeypatch, page_path):
    def run_benchmark():
        print_table("Partial", ["A"], [[1]])
        raise MissingDataError("no data")

    run_mock_benchmark(monkeypatch, page_path, run_benchmark)
    assert page_path.read_text() == ORIGINAL_TEXT


def test_page_has_one_region_per_benchmark():
    regions = re.findall(r"<!-- begin (\w+) -->.*?<!-- end \1 -->", PAGE_PATH.read_text(), re.S)
    assert sorted(regions) == sorted(runner.BENCHMARKS)
