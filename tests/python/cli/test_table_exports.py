"""Tables as devices and spreadsheets export them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import load_model, run_expecting_error, run_fit, run_unmix, run_unmix_json
from generated_files import EEG_NAMES, get_fitted_names, make_eeg, name_columns, write_table

import unmix as package

EEG = make_eeg(768)
INDEX = np.arange(len(EEG))
ROWS = [",".join(map(str, row)) for row in EEG]
HEADER = ",".join(EEG_NAMES)


def write_lines(*lines):
    Path("x.csv").write_text("".join(f"{line}\n" for line in lines))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("timestamps", [f"{1.6e9 + i / 256:.3f}" for i in INDEX]),
        ("Timestamp", [f"{1.6e9 + i // 12 * 12 / 256 + i % 12 * 1e-5:.6f}" for i in INDEX]),
        ("TimeStamp", [f"2020-01-01 10:00:{i / 256:06.3f}" for i in INDEX]),
    ],
    ids=["epoch", "packets", "text"],
)
def test_sampling_rate_is_inferred_from_timestamps(name, cells):
    write_table("x.csv", {name: cells, **name_columns(EEG)})
    info = run_unmix_json("info", "x.csv")
    assert (info["sampling_rate"], info["breaks"]) == (256, [])
    assert get_fitted_names("x.csv") == EEG_NAMES


def test_names_and_units_in_single_quotes():
    names = ",".join(f"'{name}'" for name in ["Elapsed time", *EEG_NAMES])
    rows = (f"{i / 250:.3f},{row}" for i, row in enumerate(ROWS))
    write_lines(names, "'seconds','uV','uV','uV','uV'", *rows)
    signals = package.read("x.csv")
    assert (signals.channel_names, signals.sampling_rate) == (EEG_NAMES, 250)


def test_excluded_seconds_refer_to_file_timestamps():
    seconds = INDEX / 100 + 3 * (INDEX >= 200)
    write_table("x.csv", {"time": seconds.round(2), **name_columns(EEG, "abcd")})
    run_fit("x.csv", "--leave-out", "6-7")
    by_seconds = load_model()["unmixing"]
    run_fit("x.csv", "--leave-out-samples", "300-400")
    assert load_model()["unmixing"] == by_seconds


@pytest.mark.parametrize(
    ("lines", "names"),
    [
        (["1,2,3,4", *ROWS], list("1234")),
        (["# ch_1,ch_2,ch_3,ch_4", HEADER, *ROWS], EEG_NAMES),
        ([*(f"Setting {i}: value" for i in range(3000)), HEADER, *ROWS], EEG_NAMES),
        (["title:a, sampling:128, labels:Fp1 Fz Cz Oz", *ROWS], EEG_NAMES),
        (
            [f"name,{HEADER}", *(f"r{i},{row}" for i, row in enumerate(ROWS))]
            + [f"{statistic},1.5,2.5,3.5,4.5" for statistic in ["Average", "StDev"]],
            EEG_NAMES,
        ),
        (
            [f"{HEADER},Elements"]
            + [row + (",/blink" if i % 20 == 0 else "") for i, row in enumerate(ROWS)],
            EEG_NAMES,
        ),
        ([row + (",0.5,0.25" if i % 10 == 0 else "") for i, row in enumerate(ROWS)], [""] * 4),
    ],
    ids=["numbers", "comment", "long", "labels", "footer", "short_rows", "long_rows"],
)
def test_headers_footers_and_optional_cells_give_the_clean_result(lines, names):
    write_lines(*lines)
    np.testing.assert_array_equal(package.read("x.csv").data, EEG)
    assert get_fitted_names("x.csv") == names
    run_fit("x.csv")
    run_unmix("clean", "out", "x.csv", "--remove", 1, "-o", "clean.csv")
    cleaned = Path("clean.csv").read_text().splitlines()
    assert sum(old != new for old, new in zip(lines, cleaned, strict=True)) == len(EEG)


def test_column_below_the_detection_limit_is_not_dropped():
    columns = name_columns(EEG, "abcd")
    columns["b"] = [value if i % 3 == 0 else "<LOD" for i, value in enumerate(columns["b"])]
    write_table("x.csv", columns)
    assert "line 3, column 'b': '<LOD'" in run_expecting_error("fit", "x.csv", "-o", "out")
    assert run_fit("x.csv", "--exclude", "b")[1].shape == (len(EEG), 3)


def test_sources_have_a_row_for_each_empty_row():
    write_lines("a,b,c,d", *ROWS[:100], ",,,", *ROWS[100:])
    _, sources = run_fit("x.csv")
    assert np.flatnonzero(np.isnan(sources).any(axis=1)).tolist() == [100]
    assert len(sources) == len(pd.read_csv("x.csv"))


def test_apply_and_clean_read_a_file_as_the_fit_did():
    lines = ["7,8,9,10", "3.5,4.5,5.5,6.5", *ROWS]
    write_lines(*lines)
    _, sources = run_fit("x.csv", "--skip-lines", 2)
    run_unmix("apply", "out", "x.csv", "-o", "applied.npy")
    np.testing.assert_allclose(np.load("applied.npy"), sources, atol=1e-9)
    run_unmix("clean", "out", "x.csv", "--remove", 1, "-o", "clean.csv")
    assert Path("clean.csv").read_text().splitlines()[:2] == lines[:2]


def test_model_stores_transpose_option():
    np.save("x.npy", EEG.T)
    _, sources = run_fit("x.npy", "--transpose")
    run_unmix("apply", "out", "x.npy", "-o", "applied.npy")
    np.testing.assert_allclose(np.load("applied.npy"), sources, atol=1e-9)


def test_midnight_is_no_break():
    seconds = (86_399 + INDEX / 250) % 86_400
    times = [f"{t // 3600:02.0f}:{t // 60 % 60:02.0f}:{t % 60:06.3f}" for t in seconds]
    write_table("x.csv", {"TimeStamp": times, **name_columns(EEG)})
    info = run_unmix_json("info", "x.csv")
    assert (info["sampling_rate"], info["breaks"]) == (250, [])
