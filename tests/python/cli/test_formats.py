"""Files that other programs wrote give the values that those programs read."""

import shutil
from pathlib import Path

import mne
import numpy as np
import pytest
import scipy.io
import soundfile
from command import read_values, run_expecting_error, run_unmix, run_unmix_json

import unmix as package

# MNE converts these, and unmix keeps the file's own units.
TO_SI = {"uV": 1e-6, "µV": 1e-6, "mV": 1e-3, "nV": 1e-9, "uS": 1e-6, "µS": 1e-6}


def find_files(data_directory, *patterns):
    paths = sorted(path for pattern in patterns for path in data_directory.glob(pattern))
    assert paths
    return paths


def read_with_mne(path):
    if "epochs" in path.name:
        return np.hstack(mne.read_epochs_eeglab(path, verbose="error").get_data()).T
    return mne.io.read_raw(path, preload=True, verbose="error").get_data().T


@pytest.mark.parametrize("kind", ["edf", "bdf", "vhdr", "set"])
def test_recording_values_match_mne(data_directory, kind):
    for path in find_files(data_directory, f"**/*.{kind}"):
        if "Hypnogram" in path.name:
            assert "only annotations" in run_expecting_error("convert", path, "-o", "x.npy")
        elif "hdf5" in path.name:  # MNE needs a further package; these are h5py's values.
            assert read_values(path)[[0, 255], [0, 270]].tolist() == [
                12221.6806640625,
                7.653395652770996,
            ]
            assert run_unmix_json("info", path)["channels"][1]["name"] == "A2"
        else:
            channels = run_unmix_json("info", path)["channels"]
            signals = [channel["type"] != "trigger" for channel in channels]
            scales = [TO_SI.get(channel["unit"], 1) for channel in channels]
            expected = (read_with_mne(path) / scales)[:, signals]
            assert (abs(read_values(path) - expected) <= 1e-12 * abs(expected).max(axis=0)).all(), (
                path
            )


def test_wav_values_match_soundfile_or_scipy(data_directory):
    for path in find_files(data_directory, "formats/wav/*"):
        try:
            expected = soundfile.read(path, always_2d=True)[0]
        except soundfile.LibsndfileError:
            expected = scipy.io.wavfile.read(path)[1] / 2.0**63
        np.testing.assert_array_equal(read_values(path), expected, path.name)


def test_mat_values_match_scipy(data_directory):
    for path in find_files(data_directory, "formats/*/*.mat"):
        if "hdf5" in path.name:
            np.testing.assert_allclose(read_values(path), [np.linspace(0, 2 * np.pi, 9)])
            continue
        expected = scipy.io.loadmat(path)[scipy.io.whosmat(path)[0][0]]
        if expected.dtype.names:
            expected = expected["doublefield"].item()
        if expected.ndim == 3:  # Epochs follow each other.
            expected = np.vstack(np.moveaxis(expected, 2, 0))
        np.testing.assert_array_equal(read_values(path), expected, path.name)


def test_truncated_real_files_are_rejected(data_directory):
    for path in find_files(data_directory, "formats/mat/testmatrix*", "formats/eeglab/*"):
        Path(path.name).write_bytes(path.read_bytes()[: path.stat().st_size * 9 // 10])
        assert "truncated" in run_expecting_error("info", path.name), path
    shutil.copy(data_directory / "eeg/eeglab/eeglab_data.set", ".")
    Path("eeglab_data.fdt").write_bytes(bytes(100))
    assert "truncated" in run_expecting_error("info", "eeglab_data.set")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    "dtype",
    ["?", "i1", "u1", "<i2", ">u2", ">i4", "u4", "i8", ">u8", "f2", ">f2", "f4", ">f8", "g"],
)
def test_npy_of_any_type_and_order(dtype, order):
    values = np.asarray(np.random.default_rng(0).uniform(0, 100, (7, 3)), dtype, order)
    np.save("x.npy", values)
    np.testing.assert_array_equal(read_values("x.npy"), values)
    np.testing.assert_array_equal(read_values("x.npy", "--transpose"), values.T)


@pytest.mark.parametrize(
    ("values", "expected_text"),
    [
        (np.ones((4, 2), complex), "complex"),
        (np.ones((4, 2, 2)), "3 dimensions"),
        (np.ones(4, "f4,f4"), "structured"),
        (np.array([["a", None]]), "expected a numeric type"),
    ],
)
def test_unsupported_npy_is_rejected(values, expected_text):
    np.save("x.npy", values)
    assert expected_text in run_expecting_error("fit", "x.npy")


@pytest.mark.parametrize("name", ["x.flac", "x.aiff", "x.ogg"])
def test_compressed_audio(mixture, name):
    soundfile.write(name, np.tile(mixture, (5, 1)) / 50, 8000)
    np.testing.assert_allclose(read_values(name), soundfile.read(name)[0], atol=1e-6)
    Path(name).write_bytes(Path(name).read_bytes()[:-3000])
    assert "truncated" in run_expecting_error("info", name)


def test_python_has_the_same_readers(saved):
    run_unmix("convert", "x.csv", "--rate", 250, "-o", "x.vhdr")
    data, names, rate = package.read("x.vhdr")
    np.testing.assert_array_equal(data, saved.astype("f4"))
    assert (names, rate) == (["a", "b", "c", "d"], 250)
    with pytest.raises(package.InputError, match="No such file"):
        package.read("missing.edf")


def test_parallel_flac_decoding_is_complete_or_fails():
    sound = np.random.default_rng(0).integers(-3000, 3000, (800_000, 3), "i2")
    soundfile.write("x.flac", sound, 8000)
    np.testing.assert_array_equal(read_values("x.flac"), sound / 2**15)
    content = Path("x.flac").read_bytes()
    Path("x.flac").write_bytes(content[: len(content) * 3 // 4])
    assert "truncated" in run_expecting_error("info", "x.flac")
    Path("x.flac").write_bytes(content[:2_000_000] + bytes(1000) + content[2_001_000:])
    assert "corrupt" in run_expecting_error("info", "x.flac")


def test_mat_file_with_multiple_matrices_requires_variable_option(mixture):
    scipy.io.savemat("x.mat", {"x": mixture, "run": {"y": mixture.T, "fs": 250.0}})
    assert "--variable" in run_expecting_error("fit", "x.mat")
    np.testing.assert_array_equal(
        read_values("x.mat", "--variable", "run.y", "--transpose"), mixture
    )
    assert run_unmix_json("info", "x.mat", "--variable", "x")["sampling_rate"] == 250


@pytest.mark.parametrize("is_compressed", [False, True])
def test_each_variable_of_a_mat_file_keeps_its_values(mixture, is_compressed):
    # An odd count of floats is padded, and a short name shares its tag.
    arrays = {"a": mixture[:7, :3].astype("f4"), "second": mixture, "c": mixture.astype("i4")}
    scipy.io.savemat("x.mat", {"note": "text", **arrays}, do_compression=is_compressed)
    for name, array in arrays.items():
        np.testing.assert_array_equal(read_values("x.mat", "--variable", name), array)


@pytest.mark.parametrize("name", ["x.edf", "x.bdf", "x.vhdr"])
def test_mne_reads_converted_files(data_directory, name):
    path = data_directory / "eeg/bci2000/S001R03.edf"
    run_unmix("convert", path, "--channels", "0-9", "-o", name)
    old, new = (mne.io.read_raw(file, verbose="error") for file in [path, name])
    assert new.ch_names == old.ch_names[:10]
    np.testing.assert_allclose(new.get_data(), old.get_data(range(10)), atol=2e-8)
    np.testing.assert_allclose(new.annotations.onset, old.annotations.onset, atol=1e-6)
    assert [text[-2:] for text in new.annotations.description] == list(old.annotations.description)
