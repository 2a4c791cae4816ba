from pathlib import Path

import numpy as np
import pytest
from command import load_model, run_expecting_error, run_fit, run_unmix, run_unmix_json

import unmix as package


@pytest.fixture
def noisy_mixture(sources):
    """The four sources in twelve channels with unequal noise, as x.npy."""
    rng = np.random.default_rng(2)
    data = sources @ rng.normal(size=(4, 12)) + rng.normal(size=(3000, 12)) * rng.random(12) / 4
    np.save("x.npy", data)
    return data


def test_stability_matches_python_api(noisy_mixture):
    summary, _ = run_fit(
        "x.npy", "--components", "auto", "--runs", 8, "--seed", 3, "--interference"
    )
    ica = package.ICA("auto", n_runs=8, random_state=3).fit(noisy_mixture)
    assert summary["n_components"] == 4
    assert summary["stability"] == load_model()["stability"]["index"]
    assert summary["stability"] == pytest.approx(ica.stability_)
    assert summary["interference"] == pytest.approx(ica.interference())
    assert min(summary["stability"]) > 0.9


def test_sweep_saturates_and_is_in_report(noisy_mixture):
    arguments = ["fit", "x.npy", "-o", "out", "--runs", 10, "--sweep", "4,8", "--resample", "rows"]
    text = run_unmix(*arguments).stdout
    assert "Over 10 runs, 4 of 12 components are stable" in text
    assert "Of 8 components: 4 stable." in text
    page = Path("out/report.html").read_text()
    for part in ["4 of 12 components are stable", "How many to ask for", "Cramér-Rao"]:
        assert part in page
    assert page.count('class="doubt">unstable') >= 8


def test_unconverged_runs_are_counted(noisy_mixture):
    arguments = ["fit", "x.npy", "--runs", 3, "--max-iter", 1, "--method", "picard-o"]
    assert "3 of 3 runs did not converge" in run_unmix(*arguments, status=3).stderr


def test_invalid_options_are_reported(noisy_mixture):
    assert "n_runs is 0" in run_expecting_error("fit", "x.npy", "--runs", 0, status=2)
    assert "blocks, rows, none" in run_expecting_error(
        "fit", "x.npy", "--resample", "some", status=2
    )


def test_matching_two_halves(saved):
    for name, rows in [("first", "0-1500"), ("second", "1500-3000")]:
        run_unmix("fit", "x.csv", "-o", name, "--leave-out-samples", rows, "--no-report")
    matches = run_unmix_json("match", "first/model.json", "second/model.json")["matches"]
    assert sorted(match["second"] for match in matches) == [0, 1, 2, 3]
    assert min(abs(match["source_correlation"]) for match in matches) > 0.98

    run_unmix("fit", "x.csv", "-o", "fewer", "--exclude", "d", "--no-report")
    assert "4 and 3 channels" in run_expecting_error(
        "match", "first/model.json", "fewer/model.json"
    )
