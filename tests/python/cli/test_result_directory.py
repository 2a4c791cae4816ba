"""A directory contains the results of one run, and no run removes unrelated files."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from command import load_model, run_expecting_error, run_unmix

pytestmark = pytest.mark.usefixtures("saved")


def list_files(directory="out"):
    paths = Path(directory).rglob("*")
    return {str(path.relative_to(directory)) for path in paths} - {".unmix_manifest"}


@pytest.fixture
def _audio(mixture):
    soundfile.write("x.wav", mixture / np.abs(mixture).max(), 8000, "FLOAT")


def test_second_fit_removes_the_previous_results_only():
    run_unmix("fit", "x.csv", "-o", "out", "--sources", "vhdr", "--rate", 100)
    run_unmix("clean", "out", "x.csv", "--remove", 0, "-o", "out/clean.csv")
    Path("out/sources.txt").write_text("notes")
    run_unmix("fit", "x.npy", "-o", "./out/", "--no-report", "--components", 2)
    assert list_files() == {"model.json", "sources.npy", "clean.csv", "sources.txt"}
    assert len(load_model()["unmixing"]) == 2


def test_copied_directory_can_be_reused():
    run_unmix("fit", "x.csv", "-o", "first")
    shutil.copytree("first", "out", copy_function=shutil.copyfile)
    run_unmix("fit", "x.csv", "-o", "out", "--no-report", "--sources", "none")
    assert list_files() == {"model.json"}
    assert list_files("first") == {"model.json", "report.html", "sources.csv"}


@pytest.mark.usefixtures("_audio")
def test_obsolete_audio_sources_are_removed():
    run_unmix("fit", "x.wav", "-o", "out", "--no-report")
    run_unmix("apply", "out", "x.wav", "-o", "applied")
    run_unmix("fit", "x.wav", "-o", "out", "--no-report", "--components", 2)
    run_unmix("apply", "out", "x.wav", "-o", "applied")
    assert list_files("out/sources") == list_files("applied") == {"IC0.wav", "IC1.wav"}
    run_unmix("fit", "x.npy", "-o", "out", "--no-report")
    assert list_files() == {"model.json", "sources.npy"}


def test_failed_fit_removes_nothing():
    run_unmix("fit", "x.csv", "-o", "out")
    np.save("nan.npy", np.full((100, 2), np.nan))
    assert "NaN" in run_expecting_error("fit", "nan.npy", "-o", "out", "--no-report")


@pytest.mark.parametrize(("first", "second"), [("fit", "causal"), ("causal", "fit")])
def test_results_of_another_command_are_not_replaced(first, second):
    run_unmix(first, "x.csv", "-o", "out")
    run_unmix(first, "x.csv", "-o", "out")
    assert f"results of unmix {first}" in run_expecting_error(
        second, "x.csv", "-o", "out", status=2
    )


@pytest.mark.parametrize(
    ("command", "name"),
    [("fit", "model.json"), ("fit", "sources.csv"), ("causal", "report.html")],
)
def test_file_of_the_user_is_not_overwritten(command, name):
    Path(name).write_text("notes")
    assert f"{name} would be overwritten" in run_expecting_error(
        command, "x.csv", "-o", ".", status=2
    )


@pytest.mark.parametrize("sources_format", ["npy", "none"])
@pytest.mark.parametrize("removed_row_count", [0, 1])
def test_modified_result_is_not_lost(sources_format, removed_row_count):
    run_unmix("fit", "x.npy", "-o", "out")
    sources = np.load("out/sources.npy")[removed_row_count:]
    sources[len(sources) // 2] = 0
    np.save("out/sources.npy", sources)
    message = run_expecting_error(
        "fit", "x.npy", "-o", "out", "--sources", sources_format, status=2
    )
    assert "sources.npy was modified" in message


def test_input_is_not_removed():
    run_unmix("fit", "x.npy", "-o", "out")
    message = run_expecting_error(
        "fit", "out/sources.npy", "-o", "out", "--sources", "none", status=2
    )
    assert "the input out/sources.npy" in message


def test_manifest_can_not_name_files_outside_its_directory():
    run_unmix("fit", "x.npy", "-o", "out")
    Path("out/sources.npy").rename("sources.npy")
    manifest = Path("out/.unmix_manifest")
    manifest.write_text(manifest.read_text().replace("sources.npy", "../sources.npy"))
    run_unmix("fit", "x.npy", "-o", "out", "--sources", "none")
    assert Path("sources.npy").exists()
