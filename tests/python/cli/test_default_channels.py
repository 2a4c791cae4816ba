"""The default channel selection, and the use of file metadata."""

from pathlib import Path

import edfio
import numpy as np
import pandas as pd
import pytest
from command import get_finding_kinds, load_model, run_fit, run_unmix, run_unmix_json
from generated_files import (
    EEG_NAMES,
    RATE,
    get_fitted_names,
    make_eeg,
    make_eeglab_struct,
    name_columns,
    write_brainvision,
    write_edf,
    write_mat,
    write_table,
)

import unmix as package

EEG = make_eeg()
INDEX = np.arange(len(EEG))
NOISE = make_eeg(seed=1)[:, 0]
LETTERS = list("abcd")


def get_reasons(*arguments):
    channels = run_unmix_json("info", *arguments)["channels"]
    return {channel["name"]: channel["reason"] for channel in channels if not channel["fitted"]}


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("packet", INDEX % 256, "a counter"),
        ("received", 1_700_000_000_000 + 8 * INDEX + INDEX % 3, "a clock"),
        ("GeneID", np.random.default_rng(0).permutation(10**5)[: len(EEG)], "identifiers"),
        ("Battery", 4 - INDEX // 500, "a status flag"),
        ("power", [value if i % 16 == 0 else "" for i, value in enumerate(NOISE)], "mostly empty"),
    ],
)
def test_non_signal_column_is_reported_and_preserved(name, cells, reason):
    write_table("x.csv", {**name_columns(EEG, LETTERS), name: cells})
    assert get_reasons("x.csv") == {name: reason}
    assert package.read("x.csv").channel_names == LETTERS
    assert name in run_unmix("fit", "x.csv", "-o", "out", "--no-report").stderr
    assert load_model()["channels"] == LETTERS
    run_unmix("clean", "out", "x.csv", "--remove", 1, "-o", "clean.csv")
    before, after = (pd.read_csv(path, dtype=str) for path in ["x.csv", "clean.csv"])
    assert before[name].equals(after[name])
    assert not before["a"].equals(after["a"])


@pytest.mark.parametrize("name", ["counter", "timestamp", "id", "Battery", "status", "T"])
def test_signal_column_is_fitted_regardless_of_name(name):
    write_table("x.csv", {**name_columns(EEG, LETTERS), name: NOISE})
    assert get_fitted_names("x.csv") == [*LETTERS, name]


def test_openbci_export_without_names():
    columns = [INDEX % 256, *EEG.T, NOISE / 1000, 1_500_000_000_000 + 4 * INDEX]
    preamble = "%OpenBCI Raw EEG Data\n%Number of channels = 4\n%Sample Rate = 250.0 Hz\n"
    write_table("x.txt", dict(enumerate(columns)), preamble, header=False)
    signals = package.read("x.txt")
    np.testing.assert_array_equal(signals.data, EEG)
    assert signals.sampling_rate == 250


def test_status_channels_of_an_edf_file_keep_their_values():
    extra = {"COUNTER": INDEX % 128, "CQ_Fp1": 4 - INDEX // 600, "GYROX": NOISE}
    write_edf("x.edf", {**extra, **name_columns(EEG)})
    assert get_reasons("x.edf").keys() == extra.keys()
    run_fit("x.edf")
    run_unmix("clean", "out", "x.edf", "--remove", 0, "-o", "clean.edf")
    before, after = edfio.read_edf("x.edf"), edfio.read_edf("clean.edf")
    for name in extra:
        np.testing.assert_array_equal(after.get_signal(name).data, before.get_signal(name).data)


def test_only_eeg_and_eog_are_fitted_by_default():
    names = [*EEG_NAMES, "VEOG", "GSR", "ECG"]
    write_brainvision("x", make_eeg(channel_count=7), names)
    assert get_fitted_names("x.vhdr") == names[:5]
    assert len(run_unmix_json("measure", "x.vhdr")["channels"]) == 5
    assert get_fitted_names("x.vhdr", "--channels", "*") == names
    assert package.read("x.vhdr", channels="*").channel_names == names


def test_eeglab_channel_types_are_used():
    names = ["EEG 001", "EEG 002", "EEG 061", "EEG 063"]
    write_mat("x.set", EEG=make_eeglab_struct(EEG, names, type=["EEG", "EEG", "EOG", "ECG"]))
    types = [channel["type"] for channel in run_unmix_json("info", "x.set")["channels"]]
    assert types == ["eeg", "eeg", "eog", "ecg"]
    assert get_fitted_names("x.set") == names[:3]


def test_channels_tsv_of_a_bids_recording_is_used():
    write_edf("sub-01_task-rest_eeg.edf", name_columns(EEG))
    Path("sub-01_task-rest_channels.tsv").write_text(
        "name\ttype\tstatus\nFp1\tEEG\tgood\nFz\tEEG\tbad\nCz\tEEG\tn/a\nOz\tECG\tgood\n"
    )
    reasons = get_reasons("sub-01_task-rest_eeg.edf")
    assert reasons.keys() == {"Fz", "Oz"}
    assert "marked as bad" in reasons["Fz"]


@pytest.mark.parametrize("path", ["x.edf", "x.vhdr", "x.set"])
def test_intervals_that_are_marked_as_bad_are_excluded(path):
    annotations = [edfio.EdfAnnotation(2, 1, "BAD_move"), edfio.EdfAnnotation(5, 1, "rest")]
    write_edf("x.edf", name_columns(EEG), annotations)
    write_brainvision("x", EEG, markers=["Bad Interval,,257,128,0", "Comment,rest,641,128,0"])
    events = np.array(
        [("bad_move", 257.0, 128.0), ("rest", 641.0, 128.0)],
        [("type", "O"), ("latency", "O"), ("duration", "O")],
    )
    write_mat("x.set", EEG={**make_eeglab_struct(EEG), "event": events})
    _, sources = run_fit(path)
    (finding,) = (f for f in load_model()["findings"] if f["kind"] == "bad_intervals")
    assert finding["samples"] == [{"begin": 2 * RATE, "end": 3 * RATE}]
    assert (load_model()["n_samples"], len(sources)) == (len(EEG) - RATE, len(EEG))
    summary, _ = run_fit(path, "--keep-bad")
    assert "bad_intervals" not in get_finding_kinds(summary)
    assert load_model()["n_samples"] == len(EEG)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("sawtooth", INDEX % 100 * 20 - 1000),
        ("temperature", 20 + INDEX // 30),
        ("drift", INDEX / 100 + NOISE / 1e5),
        ("air_quality", np.round(100 + NOISE)),
        ("probe_1", np.round(1e6 + 1e4 * np.random.default_rng(0).normal(size=len(EEG)))),
        ("reaction_time", np.sort(np.abs(NOISE))),
    ],
)
def test_signal_that_resembles_a_counter_or_flag_is_fitted(name, cells):
    write_table("x.csv", {"time": INDEX / 100, name: cells, **name_columns(EEG, LETTERS)})
    assert get_fitted_names("x.csv") == [name, *LETTERS]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("local_clock", 84123.5 + INDEX / 250 + NOISE / 1e6),
        ("elapsed_since_start", INDEX / 250),
        ("ID_REF", np.random.default_rng(0).permutation(10**5)[: len(EEG)]),
    ],
)
def test_last_column_of_times_or_identifiers_is_not_fitted(name, cells):
    write_table("x.csv", {**name_columns(EEG.round(), LETTERS), name: cells})
    assert get_fitted_names("x.csv") == LETTERS


def test_unnamed_marker_of_a_device_export_is_not_fitted():
    columns = [INDEX % 256, *EEG.T, 7 * (INDEX % 300 == 0)]
    write_table("x.csv", dict(enumerate(columns)), header=False)
    np.testing.assert_array_equal(package.read("x.csv").data, EEG)


def test_band_powers_next_to_raw_eeg_are_not_fitted():
    sites = ["TP9", "AF7", "AF8", "TP10"]
    names = [f"{kind}_{site}" for kind in ["Delta", "Alpha", "RAW"] for site in sites]
    write_table("x.csv", name_columns(make_eeg(channel_count=12), names))
    assert get_fitted_names("x.csv") == names[8:]


def test_replicates_and_depth_electrodes_are_all_fitted():
    replicates, contacts = ["AF1", "AF2", "AF3", "WT1"], ["A1", "A2", "B1", "LA1"]
    write_table("x.csv", name_columns(EEG, replicates))
    write_edf("x.edf", name_columns(EEG, contacts))
    assert (get_fitted_names("x.csv"), get_fitted_names("x.edf")) == (replicates, contacts)


def test_bids_channels_file_is_inherited():
    Path("sub-01/eeg").mkdir(parents=True)
    path = "sub-01/eeg/sub-01_task-rest_run-1_eeg.edf"
    write_edf(path, name_columns(EEG))
    Path("task-rest_channels.tsv").write_text("name\tstatus\nFz\tbad\n")
    assert get_fitted_names(path) == ["Fp1", "Cz", "Oz"]
