"""Offsets of the channels: between files, and after a fit to high-passed data."""

from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from command import get_finding_kinds, load_model, read_values, run_fit, run_unmix
from matching import compute_min_correlation
from numpy.testing import assert_allclose, assert_array_equal

from unmix import load


def make_runs(seed, lengths=(2000, 2000), channel_count=4):
    """The sources, and their mixture with another offset in each run."""
    rng = np.random.default_rng(seed)
    sources = rng.laplace(size=(sum(lengths), 4))
    runs = np.split(sources @ rng.normal(size=(4, channel_count)), np.cumsum(lengths)[:-1])
    return sources, [run + 100 * rng.normal(size=channel_count) for run in runs]


def save_runs(runs):
    for index, run in enumerate(runs):
        np.save(f"run_{index}.npy", run)
    return [f"run_{index}.npy" for index in range(len(runs))]


@pytest.mark.parametrize("lengths", [(2000, 2000), (5000, 200), (800,) * 6])
@pytest.mark.parametrize("seed", range(3))
def test_each_file_is_centred_separately(seed, lengths):
    sources, runs = make_runs(seed, lengths)
    summary, estimates = run_fit(*save_runs(runs))
    assert (summary["n_samples"], summary["findings"]) == (sum(lengths), [])
    assert compute_min_correlation(sources, estimates) > 0.99
    run_unmix("apply", "out", "run_1.npy", "-o", "one.npy")
    assert_allclose(np.load("one.npy"), estimates[lengths[0] : sum(lengths[:2])], atol=1e-5)
    assert_allclose(load("out").transform(runs[1]), np.load("one.npy"), atol=1e-5)


def test_glitches_gaps_and_missing_values_do_not_bias_baseline():
    sources, runs = make_runs(0)
    runs[0][100, 1], runs[0][200, 2], runs[1][-100:] = 1e6, np.nan, 0
    summary, estimates = run_fit(*save_runs(runs), "--skip-missing")
    assert get_finding_kinds(summary) == {"glitches", "zero_gaps", "missing_values"}
    rows = np.delete(np.arange(3900), [100, 200])
    assert compute_min_correlation(sources[rows], estimates[rows]) > 0.99


def test_centring_keeps_the_rank_of_rounded_data():
    sources, runs = make_runs(0, channel_count=5)
    runs = [np.round(run - run.mean(axis=1, keepdims=True), 3) for run in runs]
    summary, estimates = run_fit(*save_runs([np.insert(run, 0, 0.7, axis=1) for run in runs]))
    assert summary["n_components"] == 4
    assert "constant_channels" in get_finding_kinds(summary)
    assert compute_min_correlation(sources, estimates) > 0.99


def test_files_with_one_baseline_share_the_mean(mixture):
    _, estimates = run_fit(*save_runs(np.split(mixture, 3)))
    assert not load_model()["centred_per_file"]
    assert_allclose(load_model()["mean"], mixture.mean(axis=0), atol=1e-9)
    assert_allclose(load("out").transform(mixture[:50]), estimates[:50], atol=1e-9)


def test_no_centre_disables_per_file_centring():
    paths = save_runs(make_runs(0)[1])
    _, estimates = run_fit(*paths, "--no-centre", "--method", "picard")
    data = np.vstack([np.load(path) for path in paths])
    assert_allclose(estimates, data @ np.transpose(load_model()["unmixing"]), atol=1e-4)


@pytest.mark.parametrize("highpass", [0, 1])
def test_clean_keeps_the_offsets_of_each_file(highpass):
    _, runs = make_runs(1)
    paths = save_runs(runs)
    run_fit(*paths, "--rate", 100, "--highpass", highpass)
    run_unmix("clean", "out", *paths, "--remove", "0,2", "-o", "clean/")
    for path, run in zip(paths, runs, strict=True):
        cleaned = np.load(Path("clean", path))
        assert_allclose(cleaned.mean(axis=0), run.mean(axis=0), atol=1e-9)
        assert cleaned.var(axis=0).sum() < 0.7 * run.var(axis=0).sum()


def test_clean_preserves_offset_after_highpass_fit():
    _, (data, _) = make_runs(2)
    offset = np.array([4000, -2500, 0, 900])
    paths = save_runs([data, data + offset])
    run_fit(paths[0], "--rate", 100, "--highpass", 1)
    for path in paths:
        run_unmix("clean", "out", path, "--remove", 0, "-o", f"clean_{path}")
    cleaned, shifted = (read_values(f"clean_{path}") for path in paths)
    assert_allclose(cleaned.mean(axis=0), data.mean(axis=0), atol=1e-9)
    assert_allclose(shifted - offset, cleaned, atol=1e-8)

    ica = load("out")
    assert_allclose(ica.remove(data + offset, [0]), shifted, atol=1e-8)
    lazy = ica.remove(da.from_array(data + offset, chunks=(300, 4)), [0])
    assert_allclose(lazy.compute(), shifted, atol=1e-8)

    damaged = data + offset
    damaged[:100], damaged[500, 0], damaged[600, 1] = 0, 1e9, np.nan
    cleaned = ica.set_params(skip_missing=True).remove(damaged, [0])
    assert_allclose(cleaned[700:], shifted[700:], atol=0.1)
    assert_array_equal(cleaned[600], damaged[600])
