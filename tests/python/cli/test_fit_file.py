"""`unmix.fit_file` runs the pipeline of the command."""

import json
from pathlib import Path

import numpy as np
import pytest
from command import run_fit
from generated_files import EEG_NAMES, make_eeg, name_columns, truncate_file, write_edf

import unmix


@pytest.fixture(autouse=True)
def _recordings(tmp_path):
    for seed in range(2):
        write_edf(tmp_path / f"{seed}.edf", name_columns(make_eeg(2560, seed)))


@pytest.mark.parametrize(
    ("paths", "arguments", "parameters"),
    [
        ("0.edf", "", {}),
        (["0.edf", "1.edf"], "--method picard-o", {"method": "picard-o"}),
        (
            "0.edf",
            "--highpass 2 --lowpass 40 --notch 50",
            {"highpass": 2, "lowpass": 40, "notch": 50},
        ),
        ("0.edf", "--exclude Oz --leave-out 1-3", {"exclude": "Oz", "leave_out": [(1, 3)]}),
        ("0.edf", "--rate 200 --channels Fp1,Cz", {"rate": 200, "channels": ["Fp1", "Cz"]}),
    ],
)
def test_matches_the_command_bit_for_bit(paths, arguments, parameters):
    run_fit(*np.ravel(paths), *arguments.split())
    expected, actual = unmix.load("out"), unmix.fit_file(paths, **parameters)
    np.testing.assert_array_equal(actual.components_, expected.components_)
    assert actual.findings_ == expected.findings_
    assert actual.feature_names_in_.tolist() == expected.feature_names_in_.tolist()


def test_warns_at_the_caller_of_a_truncated_file():
    truncate_file("0.edf", 10)
    with pytest.warns(UserWarning, match="truncated") as caught:
        assert unmix.fit_file("0.edf").feature_names_in_.tolist() == EEG_NAMES
    assert {warning.filename for warning in caught} == {__file__}


def test_names_an_argument_of_the_wrong_type():
    with pytest.raises(unmix.OptionError, match="highpass is 'one'"):
        unmix.fit_file("0.edf", highpass="one")


def test_an_error_names_the_python_argument_that_resolves_it():
    Path("x.csv").write_text("a;b\n1,234;2,345\n3,456;4,567\n")
    with pytest.raises(unmix.InputError, match=r'with decimal="\." or decimal=","$'):
        unmix.read("x.csv")
    assert unmix.read("x.csv", decimal=",", exclude="b").data.tolist() == [[1.234], [3.456]]


def test_a_model_file_keeps_infinite_values_and_names_its_type():
    unmix.fit_file("0.edf").save("model.json")
    fields = json.loads(Path("model.json").read_text())
    Path("model.json").write_text(json.dumps(fields | {"gradient": "Infinity"}))
    assert unmix.load("model.json").gradient_ == np.inf
    Path("model.json").write_text(json.dumps(fields | {"model_type": "other"}))
    with pytest.raises(unmix.InputError, match="model_type"):
        unmix.load("model.json")
