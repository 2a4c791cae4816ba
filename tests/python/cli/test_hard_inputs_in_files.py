"""Degenerate data in files must be separated correctly with the default options."""

from pathlib import Path

import numpy as np
import pytest
from command import get_finding_kinds, read_values, run_expecting_error, run_fit, run_unmix
from matching import compute_min_correlation

NAMES = "Fp1,Fp2,Cz,Pz,O1,O2"


def draw_mixture(seed, n_sources=6):
    rng = np.random.default_rng(seed)
    sources = rng.laplace(size=(3000, n_sources))
    return sources, sources @ rng.normal(size=(n_sources, 6))


def save_recording(values, name, number_format="%.17g"):
    """Writes `values` as x.csv and converts it to `name`. Both get the default high-pass."""
    table = np.column_stack([np.arange(len(values)) / 250, values])
    formats = ["%.3f"] + [number_format] * 6
    np.savetxt("x.csv", table, formats, ",", header="time," + NAMES, comments="")
    if name != "x.csv":
        run_unmix("convert", "x.csv", "-o", name)
    return name


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", ["x.edf", "x.bdf", "x.vhdr", "x.csv", "float32", "int16"])
def test_rounded_average_reference_adds_no_spurious_component(name, seed):
    sources, values = draw_mixture(seed, 5)
    values -= values.mean(axis=1, keepdims=True)
    if "." in name:
        save_recording(values, name, "%.4f" if name == "x.csv" else "%.17g")
    else:
        np.save("x.npy", (values * 500).round(0 if name == "int16" else 9).astype(name))
        name = "x.npy"
    summary, actual = run_fit(name)
    assert summary["n_components"] == 5
    assert get_finding_kinds(summary) == {"average_reference"}
    assert compute_min_correlation(sources, actual) > 0.99


@pytest.mark.parametrize("name", ["x.edf", "x.vhdr", "x.csv"])
def test_interpolated_channel_adds_no_spurious_component(name):
    sources, values = draw_mixture(0, 5)
    values[:, 5] = (values[:, 0] + values[:, 1]) / 2
    summary, actual = run_fit(save_recording(values, name, "%.4f" if name == "x.csv" else "%.17g"))
    assert summary["n_components"] == 5
    assert "Fp1" in summary["warnings"][0]
    assert compute_min_correlation(sources, actual) > 0.99


@pytest.mark.parametrize("name", ["x.edf", "x.csv"])
@pytest.mark.parametrize("channel", [0, 5])
def test_constant_channel_is_reported_and_restored(name, channel):
    sources, values = draw_mixture(0, 5)
    values[:, channel] = 7
    summary, actual = run_fit(save_recording(values, name))
    assert NAMES.split(",")[channel] in summary["warnings"][0]
    assert compute_min_correlation(sources, actual) > 0.99
    run_unmix("clean", "out", name, "--remove", "0,1", "-o", "clean.npy")
    np.testing.assert_allclose(np.load("clean.npy")[:, channel], 7)


@pytest.mark.parametrize("scale", [1e-13, 1e13, [1e-4, 1e4] * 3])
@pytest.mark.parametrize("name", ["x.csv", "x.bdf"])
def test_separation_is_invariant_to_units(scale, name):
    sources, values = draw_mixture(0)
    assert compute_min_correlation(sources, run_fit(save_recording(values * scale, name))[1]) > 0.99


def test_ill_conditioned_mixture_keeps_every_source():
    sources, _ = draw_mixture(0)
    left, _, right = np.linalg.svd(np.random.default_rng(1).normal(size=(6, 6)))
    values = sources @ left * np.geomspace(1, 1e-6, 6) @ right
    assert compute_min_correlation(sources, run_fit(save_recording(values, "x.csv"))[1]) > 0.99


@pytest.mark.parametrize("seed", range(3))
def test_glitches_are_reported_and_excluded_before_filtering(seed):
    sources, values = draw_mixture(seed)
    rows = [400, 1200, 2999]
    values[rows, [0, 3, 5]] = 10_000
    summary, actual = run_fit(save_recording(values, "x.csv"))
    assert [actual["begin"] for actual in summary["findings"][0]["samples"]] == rows
    assert "line 402" in summary["warnings"][0]
    assert compute_min_correlation(np.delete(sources, rows, 0), np.delete(actual, rows, 0)) > 0.99


@pytest.mark.parametrize("start", [1000, 2900])
@pytest.mark.parametrize("name", ["x.csv", "x.vhdr", "x.edf"])
def test_zero_gap_is_reported(start, name):
    sources, values = draw_mixture(0)
    gap = slice(start, start + 100)
    values += 100
    values[gap] = 0
    summary, actual = run_fit(save_recording(values, name))
    assert summary["findings"][0]["samples"] == [{"begin": gap.start, "end": gap.stop}]
    assert compute_min_correlation(np.delete(sources, gap, 0), np.delete(actual, gap, 0)) > 0.99


def test_edf_file_padded_with_stored_zeros():
    sources, values = draw_mixture(0)
    values[0] = -20 * abs(values).max(axis=0)  # Moves the midpoint of the range far from the data.
    stored = bytearray(Path(save_recording(values, "x.edf")).read_bytes())
    record_size = (len(stored) - 8 * 256) // 12
    stored[-record_size : 6 * 250 * 2 - record_size] = bytes(6 * 250 * 2)
    Path("x.edf").write_bytes(stored)
    summary, actual = run_fit("x.edf", "--highpass", 0, "--leave-out-samples", "0-1")
    assert summary["findings"][0]["samples"] == [{"begin": 2750, "end": 3000}]
    assert compute_min_correlation(sources[1:2750], actual[1:2750]) > 0.99


def test_missing_values_are_reported_with_the_option_that_skips_them():
    sources, values = draw_mixture(0)
    values[10, 2] = np.nan
    values[20, 0] = np.inf
    message = run_expecting_error("fit", save_recording(values, "x.csv"))
    assert "line 12, channel 'Cz'" in message
    assert "--skip-missing" in message
    summary, actual = run_fit("x.csv", "--skip-missing")
    assert summary["n_samples"] == 2998
    assert (
        compute_min_correlation(np.delete(sources, [10, 20], 0), np.delete(actual, [10, 20], 0))
        > 0.99
    )


def test_clean_keeps_the_other_cells_of_a_row_with_a_missing_value():
    values = draw_mixture(0)[1]
    values[10, 2] = np.nan
    run_fit(save_recording(values, "x.csv"), "--skip-missing")
    process = run_unmix("clean", "out", "x.csv", "--remove", 0, "-o", "clean.csv")
    np.testing.assert_array_equal(read_values("clean.csv")[10], values[10])
    assert "missing" in process.stderr


def test_gaussian_sources_are_flagged():
    sources, _ = draw_mixture(0)
    rng = np.random.default_rng(1)
    sources[:, 4:] = rng.normal(size=(3000, 2))
    summary, actual = run_fit(save_recording(sources @ rng.normal(size=(6, 6)), "x.csv"))
    assert get_finding_kinds(summary) == {"gaussian_components"}
    assert compute_min_correlation(sources[:, :4], actual) > 0.99


def test_transposed_array_is_reported_and_read_with_option():
    sources, values = draw_mixture(0)
    np.save("x.npy", values.T)
    assert "--transpose" in run_unmix("fit", "x.npy", status=0).stderr
    assert compute_min_correlation(sources, run_fit("x.npy", "--transpose")[1]) > 0.99


@pytest.mark.parametrize(
    ("text", "expected_text"),
    [
        ("a,b\n1,2\n1,2\n1,2\n", "var"),
        ("a,b\n1,2\n", "1 sample"),
        ("a,b\n", "no rows"),
        ("", "empty"),
    ],
)
def test_data_without_variation_is_rejected(text, expected_text):
    Path("x.csv").write_text(text)
    assert expected_text in run_expecting_error("fit", "x.csv")


def test_cleaning_after_a_reduction_subtracts_only_the_selected_components():
    values = draw_mixture(0)[1]
    run_fit(save_recording(values, "x.csv"), "--components", 3)
    run_unmix("clean", "out", "x.csv", "--remove", 1, "-o", "clean.npy")
    assert np.linalg.matrix_rank(values - np.load("clean.npy"), tol=1e-8) == 1


@pytest.mark.parametrize("flag_fraction", [0.01, 0.3])
def test_flag_channel_with_a_stated_step_keeps_the_rank(flag_fraction):
    _, values = draw_mixture(0)
    values[:, 5] = 4 - (np.random.default_rng(1).random(len(values)) < flag_fraction)
    (values * [50, 50, 50, 50, 50, 1]).round().astype("<i2").tofile("x.eeg")
    Path("x.vhdr").write_text(
        "Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\nDataFile=x.eeg\n"
        "DataFormat=BINARY\nDataOrientation=MULTIPLEXED\nNumberOfChannels=6\n"
        "SamplingInterval=4000\n[Binary Infos]\nBinaryFormat=INT_16\n[Channel Infos]\n"
        + "".join(f"Ch{k + 1}={name},,1,uV\n" for k, name in enumerate(NAMES.split(",")))
    )
    summary, _ = run_fit("x.vhdr")
    assert summary["n_components"] == 6
    assert "dependent_channels" not in get_finding_kinds(summary)


def test_saturation_is_detected_before_filtering():
    summary, _ = run_fit(save_recording(draw_mixture(0)[1].clip(max=4), "x.edf"))
    assert get_finding_kinds(summary) == {"saturated_channels"}
