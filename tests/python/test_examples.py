"""Each script of examples/ on real data, with its expected results."""

import re
import runpy
import sys
from pathlib import Path

import pytest


@pytest.fixture
def example_runner(monkeypatch, capsys, tmp_path):
    def run_example(name, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(Path(__file__).parents[2] / "examples" / name))
        assert any(tmp_path.iterdir())
        return capsys.readouterr().out

    return run_example


def extract_numbers(pattern, text):
    return [float(number) for number in re.findall(pattern, text)]


def test_cocktail_party(example_runner, data_directory):
    clips = [
        path for path in data_directory.glob("audio/sources/*.wav") if "trumpet" not in path.name
    ]
    correlations = extract_numbers(
        r"correlation of (\S+)", example_runner("cocktail_party.py", *sorted(clips))
    )
    assert len(correlations) == 6
    assert min(correlations) > 0.999


def test_blink_removal(example_runner, data_directory):
    output = example_runner(
        "blink_removal.py", data_directory / "eeg/bci2000/S001R03.edf", "--eyes", "Fp1."
    )
    before, after = extract_numbers(r"(?:from|to) (\d+)", output)
    assert after < before / 2


def test_foetal_ecg(example_runner, data_directory):
    rates = extract_numbers(
        r"(\d+) a minute", example_runner("foetal_ecg.py", data_directory / "ecg/foetal_ecg.dat")
    )
    assert any(75 < rate < 85 for rate in rates)
    assert any(130 < rate < 140 for rate in rates)


def test_image_patches(example_runner, data_directory):
    output = example_runner(
        "image_patches.py", *sorted(data_directory.glob("images/*.png")), "--patches", 4000
    )
    assert extract_numbers(r"64 components hold (\S+)%", output)[0] > 95


def test_gene_modules(example_runner, data_directory):
    expression, published = (data_directory / f"genes/staph_{name}.csv" for name in "XM")
    output = example_runner("gene_modules.py", expression, "--published", published)
    assert extract_numbers(r"(\d+) of \d+ components are stable", output)[0] >= 20
    assert extract_numbers(r"(\d+) of 29 published", output)[0] >= 26
