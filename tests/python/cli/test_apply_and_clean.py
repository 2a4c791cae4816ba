import json
import os
from pathlib import Path

import mne
import numpy as np
import pandas as pd
import pytest
import soundfile
from command import (
    get_finding_kinds,
    load_model,
    read_values,
    run_expecting_error,
    run_fit,
    run_unmix,
    run_unmix_json,
)
from matching import compute_min_correlation


def subtract_components(values, components):
    fields = {key: np.array(load_model()[key]) for key in ["mean", "mixing", "unmixing"]}
    part = fields["mixing"][:, components] @ fields["unmixing"][components]
    mean = values.mean(axis=0) if load_model()["filters"]["highpass"] else fields["mean"]
    return values - (values - mean) @ part.T


def test_channels_are_matched_by_name_and_other_columns_preserved(saved):
    expected = run_fit("x.csv")[1]
    table = pd.DataFrame(saved, columns=list("abcd"))[["d", "b", "a", "c"]]
    table.insert(1, "extra", 0.5)
    table.insert(0, "subject", "Zoë")
    table.to_csv("new.csv", sep=";", decimal=",", index=False)
    run_unmix("apply", "out", "new.csv", "-o", "applied.npy")
    np.testing.assert_array_equal(np.load("applied.npy"), expected)
    run_unmix("clean", "out", "new.csv", "--remove", "0,2-3", "-o", "clean.csv")
    cleaned = pd.read_csv("clean.csv", sep=";", decimal=",")
    assert list(cleaned) == list(table)
    assert cleaned[["subject", "extra"]].equals(table[["subject", "extra"]])
    np.testing.assert_allclose(
        cleaned[list("abcd")], subtract_components(saved, [0, 2, 3]), atol=1e-12
    )


def test_model_for_other_channels_is_rejected(saved):
    run_fit("x.csv")
    np.save("three.npy", saved[:, :3])
    Path("other.csv").write_text(Path("x.csv").read_text().replace("a,b", "a,z"))
    Path("cut.json").write_text(Path("out/model.json").read_text()[:300])
    assert "the model expects 4" in run_expecting_error("apply", "out", "three.npy", "-o", "y.npy")
    assert "the model requires: 'b'" in run_expecting_error(
        "clean", "out", "other.csv", "-o", "y.csv"
    )
    assert "cut.json: truncated or invalid model" in run_expecting_error(
        "apply", "cut.json", "x.csv", "-o", "y.csv"
    )
    assert "4" in run_expecting_error(
        "clean", "out", "x.csv", "--remove", 4, "-o", "y.csv", status=2
    )


def test_saved_model_of_this_format_version_still_applies():
    np.save("x.npy", [[1.0, 2.0], [-3.0, 0.5]])
    run_unmix("apply", Path(__file__).with_name("model_version_1.json"), "x.npy", "-o", "y.npy")
    np.testing.assert_allclose(
        np.load("y.npy"), [[1.3683513283, -1.3724784312], [1.5602388063, -4.4529767703]], atol=1e-9
    )


def test_later_format_version_is_rejected(saved):
    run_fit("x.npy")
    Path("later.json").write_text(json.dumps(load_model() | {"format_version": 2}))
    assert "supports only version 1" in run_expecting_error(
        "apply", "later.json", "x.npy", "-o", "y.npy"
    )


def test_filters_apply_to_fit_but_not_to_output(sources, saved):
    drifting = saved + np.linspace(0, 300, 3000)[:, None] * [1, -1, 2, 0]
    np.save("x.npy", drifting)
    filtered = run_fit("x.npy", "--rate", 100, "--highpass", 0.5, "--filtered")[1]
    assert compute_min_correlation(sources, filtered) > 0.98
    run_unmix("clean", "out", "x.npy", "--remove", 1, "-o", "clean.npy")
    np.testing.assert_allclose(np.load("clean.npy"), subtract_components(drifting, [1]), atol=1e-10)
    run_unmix("apply", "out", "x.npy", "--rate", 100, "--filtered", "-o", "applied.npy")
    np.testing.assert_array_equal(np.load("applied.npy"), filtered)


def test_eeglab_export_reproduces_sources(saved):
    expected = run_fit("x.csv", "--exclude", "b")[1]
    run_unmix("export", "out", "x.csv", "-o", "eeglab")
    weights, sphere, numbers = (
        np.loadtxt(f"eeglab/ica{name}.txt") for name in ["weights", "sphere", "chansind"]
    )
    actual = saved[:, numbers.astype(int) - 1] @ (weights @ sphere).T
    np.testing.assert_allclose(actual - actual.mean(axis=0), expected, atol=1e-9)


def test_audio_input_files_give_one_file_per_source(sources, mixture):
    for index, channel in enumerate(mixture.T):
        soundfile.write(f"mic{index}.flac", channel / 30, 8000)
    microphones = sorted(Path().glob("mic*"))
    assert run_unmix_json("fit", *microphones, "-o", "out")["warnings"] == []
    actual = np.column_stack([soundfile.read(f"out/sources/IC{k}.wav")[0] for k in range(4)])
    assert compute_min_correlation(sources, actual) > 0.99
    np.testing.assert_allclose(abs(actual).max(axis=0), 0.9)
    run_unmix("clean", "out", *microphones, "--remove", 0, "-o", "clean")
    assert soundfile.info("clean/mic3.flac").subtype == "PCM_16"
    expected = subtract_components(read_values(*microphones), [0])
    np.testing.assert_allclose(read_values(*sorted(Path("clean").iterdir())), expected, atol=2**-16)


def test_audio_is_never_clipped(mixture):
    soundfile.write("x.wav", mixture / abs(mixture).max() * 0.99, 8000)
    run_fit("x.wav")
    Path("out/model.json").write_text(json.dumps(load_model() | {"mean": [3, 3, 3, 3]}))
    assert "floats" in run_unmix("clean", "out", "x.wav", "--remove", "0-3", "-o", "y.wav").stderr
    np.testing.assert_allclose(soundfile.read("y.wav")[0], 3, rtol=1e-6)


@pytest.mark.parametrize("delay", [0, 2, 40])
def test_delayed_channels_are_reported(data_directory, delay):
    speech, music = (
        soundfile.read(data_directory / f"audio/sources/{name}.wav", 160_000)[0]
        for name in ["speech_198", "music_vibe_ace"]
    )
    channels = [speech + 0.7 * np.roll(music, delay), music + 0.7 * np.roll(speech, delay)]
    soundfile.write("x.wav", np.transpose(channels) / 2, 16_000)
    assert ("delayed_channels" in get_finding_kinds(run_fit("x.wav")[0])) == (delay > 0)


@pytest.mark.parametrize(
    "name",
    [
        "eeg/bci2000/S001R03.edf",
        "formats/edf/edfPlusD.edf",
        "formats/edf/test_reduced.edf",
        "formats/bdf/test_bdf_stim_channel.bdf",
        "formats/brainvision/test.vhdr",
    ],
)
def test_clean_changes_only_fitted_channels_of_real_recordings(data_directory, name):
    path = data_directory / name
    selected = [c["name"] for c in run_unmix_json("info", path)["channels"] if c["fitted"]][:3]
    run_fit(path, "--channels", ",".join(selected))
    run_unmix("clean", "out", path, "--remove", "none", "-o", "same/")
    for copy in Path("same").iterdir():
        assert copy.read_bytes() == path.with_name(copy.name).read_bytes()

    run_unmix("clean", "out", path, "--remove", 0, "-o", "clean" + path.suffix)
    old, new = (
        mne.io.read_raw(file, preload=True, verbose="error")
        for file in [path, "clean" + path.suffix]
    )
    assert new.annotations == old.annotations
    is_changed = (new.get_data() != old.get_data()).any(axis=1)
    assert set() < set(np.compress(is_changed, old.ch_names)) <= set(selected)
    expected = subtract_components(old.get_data(selected).T * 1e6, [0])
    np.testing.assert_allclose(new.get_data(selected).T * 1e6, expected, atol=0.51)


def test_multiple_recordings_are_fitted_jointly_and_cleaned_separately(saved):
    np.save("first.npy", saved[:1000].astype("f4"))
    np.save("second.npy", saved[1000:])
    assert run_fit("first.npy", "second.npy")[0]["n_samples"] == 3000
    run_unmix("clean", "out", "first.npy", "second.npy", "--remove", 2, "-o", "clean")
    assert sorted(os.listdir("clean")) == ["first.npy", "second.npy"]
    assert np.load("clean/first.npy").dtype == "f4"
    np.testing.assert_allclose(
        np.load("clean/second.npy"), subtract_components(saved[1000:], [2]), atol=1e-12
    )


def test_source_count_above_open_file_limit_gives_one_file_per_source():
    sound = np.random.default_rng(0).uniform(-0.5, 0.5, (1500, 131))
    soundfile.write("many.wav", sound, 8000, "DOUBLE")
    run_unmix("fit", "many.wav", "-o", "out", "--no-report", "--method", "fastica", "--tol", 0.9)
    run_unmix("apply", "out", "many.wav", "-o", "all.npy")
    sources = np.load("all.npy")
    actual = np.column_stack([soundfile.read(f"out/sources/IC{k}.wav")[0] for k in range(131)])
    np.testing.assert_allclose(actual, 0.9 * sources / np.abs(sources).max(axis=0), atol=1e-6)
