"""The usual reader of a format gets back what unmix writes."""

import edfio
import mne
import numpy as np
import pandas as pd
import pybv
import pytest
from command import run_expecting_error, run_fit, run_unmix, run_unmix_json
from generated_files import (
    RATE,
    make_eeg,
    make_eeglab_struct,
    name_columns,
    replace_bytes,
    write_edf,
    write_mat,
    write_table,
)

EEG = make_eeg()
ELECTRODES = ["Fp1", "Fp2", "F3", "Fz", "C3", "Cz", "P4", "Oz"]
EXTENSIONS = {"mne_edf": "edf", "mne_bdf": "bdf", "edfio": "edf", "pybv": "vhdr", "pandas": "csv"}


def read_with_mne(path):
    return mne.io.read_raw(path, preload=True, verbose="error")


def draw_recording(seed):
    """A frame of EEG and other channels in a random order, its EEG names, and its rate."""
    random = np.random.default_rng(seed)
    rate = int(random.choice([100, 128, 250, 256]))
    sample_count = rate * int(random.integers(8, 16))
    names = ["Cz", *random.permutation(ELECTRODES[:5])[: random.integers(2, 6)].tolist()]
    columns = name_columns(make_eeg(sample_count, seed, len(names)), names)
    columns["GSR"] = 500 + random.normal(size=sample_count).cumsum()
    columns["ECG"] = 100 * random.standard_t(3, sample_count)
    order = random.permutation(list(columns)).tolist()
    return pd.DataFrame(columns)[order], names, rate


def write_recording(writer, path, frame, rate):
    names = list(frame)
    if writer == "pandas":
        frame.rename_axis("time").rename(lambda row: row / rate).to_csv(path)
    elif writer == "pybv":
        events = np.array([[rate, 3], [4 * rate, 5]])
        volts = frame.to_numpy().T * 1e-6
        pybv.write_brainvision(
            data=volts, sfreq=rate, ch_names=names, fname_base="x", folder_out=".", events=events
        )
    elif writer == "edfio":
        signals = [edfio.EdfSignal(frame[name].to_numpy(), rate, label=name) for name in names]
        edfio.Edf(signals, annotations=[edfio.EdfAnnotation(1, 0.5, "BAD_blink")]).write(path)
    else:
        info = mne.create_info(names, rate, "eeg")
        raw = mne.io.RawArray(frame.to_numpy().T * 1e-6, info, verbose="error")
        raw.set_annotations(mne.Annotations([1, 4], [0.5, 0], ["BAD_blink", "go"]))
        raw.export(path, verbose="error")


def read_recording(writer, path):
    """The values as a frame, and the annotations."""
    if writer == "pandas":
        return pd.read_csv(path), []
    if writer == "edfio":
        edf = edfio.read_edf(path)
        return pd.DataFrame({signal.label: signal.data for signal in edf.signals}), edf.annotations
    raw = read_with_mne(path)
    annotations = [(a["onset"], a["duration"], a["description"]) for a in raw.annotations]
    return pd.DataFrame(raw.get_data().T, columns=raw.ch_names), annotations


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("writer", EXTENSIONS)
def test_clean_changes_only_the_fitted_channels(writer, seed):
    frame, eeg_names, rate = draw_recording(seed)
    path = f"x.{EXTENSIONS[writer]}"
    write_recording(writer, path, frame, rate)
    original, annotations = read_recording(writer, path)
    run_fit(path)

    run_unmix("clean", "out", path, "--remove", "none", "-o", f"same_{path}")
    same, same_annotations = read_recording(writer, f"same_{path}")
    pd.testing.assert_frame_equal(same, original, check_exact=True)

    run_unmix("clean", "out", path, "--remove", 0, "-o", f"clean_{path}")
    cleaned, cleaned_annotations = read_recording(writer, f"clean_{path}")
    assert {name for name in original if not cleaned[name].equals(original[name])} == {*eeg_names}
    assert same_annotations == cleaned_annotations == annotations
    # One component is a change of rank one.
    singular_values = np.linalg.svd(cleaned[eeg_names] - original[eeg_names], compute_uv=False)
    assert singular_values[1] < 0.01 * singular_values[0]


@pytest.mark.parametrize("output", ["y.bdf", "y.edf", "y.vhdr"])
@pytest.mark.parametrize(
    ("label", "physical_range"), [("Status", (-(2**23), 2**23 - 1)), ("STI 014", (0, 5))]
)
def test_trigger_codes_survive_a_conversion(output, label, physical_range):
    codes = np.zeros(len(EEG))
    codes[100:110], codes[500:510] = 3, 5
    signals = [edfio.BdfSignal(x, RATE, label=name) for name, x in name_columns(EEG).items()]
    signals.append(edfio.BdfSignal(codes, RATE, label=label, physical_range=physical_range))
    edfio.Bdf(signals).write("x.bdf")
    run_unmix("convert", "x.bdf", "--exclude", "Oz", "-o", output)
    np.testing.assert_array_equal(read_with_mne(output).get_data(label)[0], codes)


def test_channel_that_edf_would_flatten_is_rejected():
    values = EEG.copy()
    values[600:620, 0] = 5e7
    write_table("x.csv", name_columns(values))
    message = run_expecting_error("convert", "x.csv", "--rate", RATE, "-o", "x.edf")
    assert "Fp1" in message
    assert ".vhdr" in message


def test_invalid_bytes_in_an_annotation_do_not_reach_the_output():
    write_edf("x.edf", name_columns(EEG), [edfio.EdfAnnotation(1, 0, "caf#")])
    replace_bytes("x.edf", b"caf#", "café".encode("latin-1"))
    run_unmix("convert", "x.edf", "-o", "x.vhdr")
    assert "Comment/caf\ufffd" in read_with_mne("x.vhdr").annotations.description


@pytest.mark.parametrize("output", ["x.vhdr", "x.edf"])
def test_bad_annotations_keep_their_meaning(output):
    fields = [("type", "O"), ("latency", "O"), ("duration", "O")]
    events = np.array([("BAD_move", 257.0, 128.0)], fields)
    write_mat("x.set", EEG={**make_eeglab_struct(EEG), "event": events})
    run_unmix("convert", "x.set", "-o", output)
    included = read_with_mne(output).get_data(reject_by_annotation="omit", verbose="error")
    np.testing.assert_allclose(included.T * 1e6, np.delete(EEG, range(256, 384), axis=0), atol=0.01)


@pytest.mark.parametrize("sample_count", range(1000, 1004))
def test_edf_stores_any_length(sample_count):
    write_table("x.csv", name_columns(EEG[:sample_count]))
    run_unmix("convert", "x.csv", "--rate", 256, "-o", "x.edf")
    raw = read_with_mne("x.edf")
    assert raw.info["sfreq"] == 256
    included = raw.get_data(reject_by_annotation="omit", verbose="error")
    np.testing.assert_allclose(included.T, EEG[:sample_count], atol=0.01)


def test_conversion_reports_lost_metadata():
    write_edf("x.edf", name_columns(EEG), [edfio.EdfAnnotation(1, 0, "go")])
    assert "does not support: 1 annotation" in run_unmix("convert", "x.edf", "-o", "x.npy").stderr


@pytest.mark.parametrize("output", ["x.edf", "x.vhdr"])
def test_triggers_and_breaks_of_a_table_survive_two_conversions(output):
    index = np.arange(len(EEG))
    codes = 3 * (index % 300 == 7)
    seconds = index / RATE + 5 * (index >= 333)
    write_table("x.csv", {"time": seconds, **name_columns(EEG), "Marker": codes})
    run_unmix("convert", "x.csv", "-o", "first.edf")
    run_unmix("convert", "first.edf", "--exclude", "Oz", "-o", output)
    np.testing.assert_array_equal(read_with_mne(output).get_data("Marker")[0], codes)
    assert run_unmix_json("info", output)["breaks"] == [333]
