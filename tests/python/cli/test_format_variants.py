"""Interrupted recordings, variants of headers, and formats that are not read."""

import gzip
import struct
from pathlib import Path

import edfio
import numpy as np
import pytest
import scipy.io
import soundfile
from command import read_values, run_expecting_error, run_fit, run_unmix, run_unmix_json
from generated_files import (
    EEG_NAMES,
    RATE,
    get_fitted_names,
    make_eeg,
    make_eeglab_struct,
    name_columns,
    patch_bytes,
    replace_bytes,
    truncate_file,
    write_brainvision,
    write_edf,
    write_mat,
)

import unmix as package

EEG = make_eeg()
EDF_STEP = 0.01


def write_ascii_brainvision(lines, orientation, settings=""):
    Path("x.dat").write_text("\n".join(lines) + "\n")
    channels = "".join(f"Ch{number}={number},,1\n" for number in range(1, 5))
    Path("x.vhdr").write_text(
        "Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\nDataFile=x.dat\n"
        f"DataFormat=ASCII\nDataOrientation={orientation}\nNumberOfChannels=4\n"
        f"DataPoints={len(EEG)}\nSamplingInterval=4000\n[ASCII Infos]\n{settings}\n"
        f"[Channel Infos]\n{channels}"
    )


def write_eeglab_pair(data_name):
    EEG.astype(np.float32).tofile("x.fdt")
    write_mat("x.set", EEG={**make_eeglab_struct(EEG), "data": data_name})


def make_cell_array(*cells):
    array = np.empty((1, len(cells)), object)
    for index, cell in enumerate(cells):
        array[0, index] = cell
    return array


def check_truncated(path, sample_count, missing_count):
    with pytest.warns(UserWarning, match=rf"truncated.*\({missing_count} missing\)"):
        values = package.read(path).data
    np.testing.assert_allclose(values, EEG[:sample_count], atol=EDF_STEP)
    assert "truncated" in run_unmix("fit", path, "-o", "out", "--no-report").stderr


def test_truncated_edf_file_gives_its_complete_records():
    write_edf("x.edf", name_columns(EEG))
    truncate_file("x.edf", 100)
    check_truncated("x.edf", 9 * RATE, 1)
    run_unmix("clean", "out", "x.edf", "--remove", 0, "-o", "clean.edf")
    assert edfio.read_edf("clean.edf").num_data_records == 9


def test_truncated_brainvision_file_gives_its_complete_samples():
    write_brainvision("x", EEG)
    truncate_file("x.eeg", 3)
    check_truncated("x.vhdr", len(EEG) - 1, 1)


def test_truncated_ascii_file_is_not_shortened_silently():
    write_ascii_brainvision([" ".join(map(str, row)) for row in EEG[:500]], "MULTIPLEXED")
    check_truncated("x.vhdr", 500, len(EEG) - 500)


def test_truncated_fdt_file_gives_its_complete_samples():
    write_eeglab_pair("x.fdt")
    truncate_file("x.fdt", 16 * 99 + 5)
    check_truncated("x.set", len(EEG) - 100, 100)


def test_truncated_wav_file_gives_its_complete_samples():
    soundfile.write("x.wav", EEG, 8000, "FLOAT")
    truncate_file("x.wav", 16 * 9 + 5)
    check_truncated("x.wav", len(EEG) - 10, 10)


def test_edf_annotation_signal_without_samples():
    write_edf("x.edf", name_columns(EEG))
    content = Path("x.edf").read_bytes()
    header, offset = bytearray(content[:256]), 256
    for width, text in zip(
        [16, 80, 8, 8, 8, 8, 8, 80, 8, 32],
        ["EDF Annotations", "", "", "-1", "1", "-32768", "32767", "", "0", ""],
        strict=True,
    ):
        header += content[offset : offset + 4 * width] + text.ljust(width).encode()
        offset += 4 * width
    header[184:197], header[252:256] = b"1536    EDF+C", b"5   "
    Path("x.edf").write_bytes(header + content[offset:])
    np.testing.assert_allclose(read_values("x.edf"), EEG, atol=EDF_STEP)


def test_discontinuous_edf_record_without_its_time():
    write_edf("x.edf", name_columns(EEG), annotations=[])
    replace_bytes("x.edf", b"EDF+C", b"EDF+D")
    replace_bytes("x.edf", b"+9\x14\x14", bytes(4))
    with pytest.warns(UserWarning, match="no timestamp for 1 record"):
        np.testing.assert_allclose(package.read("x.edf").data, EEG, atol=EDF_STEP)


def test_edf_records_without_a_duration():
    write_edf("x.edf", name_columns(EEG))
    patch_bytes("x.edf", 244, b"0       ")
    np.testing.assert_allclose(read_values("x.edf"), EEG, atol=EDF_STEP)
    assert run_unmix_json("info", "x.edf", "--rate", 200)["sampling_rate"] == 200


def test_brainvision_header_with_a_placeholder_and_an_invalid_byte():
    write_brainvision("x", EEG)
    replace_bytes("x.vhdr", b"File=x.", b"File=$b.")
    replace_bytes("x.vhdr", "µ".encode(), "µ".encode("latin-1"))
    np.testing.assert_allclose(read_values("x.vhdr"), EEG, atol=1e-4)
    assert run_unmix_json("info", "x.vhdr")["channels"][0]["unit"] == "µV"


def test_numeric_channel_names_in_ascii_brainvision_are_not_samples():
    rows = [" ".join(map(str, [number, *row])) for number, row in enumerate(EEG.T, 1)]
    write_ascii_brainvision(rows, "VECTORIZED", "SkipColumns=1")
    np.testing.assert_array_equal(read_values("x.vhdr"), EEG)


def test_wav_file_from_a_pipe_with_a_placeholder_as_its_size():
    soundfile.write("x.wav", EEG[:, :3] / 1024, 8000, "PCM_16")
    patch_bytes("x.wav", 40, struct.pack("<I", 0x7FFFEFFC))
    assert run_unmix("info", "x.wav").stderr == ""
    np.testing.assert_array_equal(read_values("x.wav"), EEG[:, :3] / 1024)


def test_valid_bits_of_a_wav_file_set_its_rounding_noise():
    random = np.random.default_rng(0)
    signals = random.laplace(size=(20_000, 3)) @ random.normal(size=(3, 4))
    stored = np.round(signals * 300).astype(np.int32) << 8
    soundfile.write("x.wav", stored, 8000, "PCM_32", format="WAVEX")
    patch_bytes("x.wav", 38, struct.pack("<H", 24))
    assert run_fit("x.wav")[1].shape == (20_000, 3)


def test_dual_mono_files_are_concatenated_as_channels():
    for index in range(2):
        soundfile.write(f"mic{index}.wav", EEG[:, [index, index]] / 1024, 8000)
    assert run_fit("mic0.wav", "mic1.wav")[1].shape == (len(EEG), 2)


@pytest.mark.parametrize("variant", ["ALLEEG", "EEGDATA", "no_extension"])
def test_reads_eeglab_data_storage_variants(variant):
    dataset = make_eeglab_struct(EEG)
    if variant == "ALLEEG":
        write_mat("x.set", ALLEEG=dataset)
    elif variant == "EEGDATA":
        write_mat("x.set", EEG={**dataset, "data": "EEGDATA"}, EEGDATA=dataset["data"])
    else:
        write_eeglab_pair("x")
    np.testing.assert_array_equal(read_values("x.set"), EEG)


def test_eeglab_positions_follow_nosedir():
    front, left, up = [1.0, 0.5, 0.0, -1.0], [0.25, 0.0, 0.0, 0.0], [0.0, 0.75, 1.0, 0.0]
    write_mat("x.set", EEG=make_eeglab_struct(EEG, X=front, Y=left, Z=up))
    rotated = make_eeglab_struct(EEG, X=[-value for value in left], Y=front, Z=up)
    write_mat("y.set", EEG={**rotated, "chaninfo": {"nosedir": "+Y"}})
    coordinates = []
    for stem in "xy":
        run_unmix("convert", f"{stem}.set", "-o", f"{stem}.vhdr")
        text = Path(f"{stem}.vhdr").read_text().partition("[Coordinates]")[2]
        coordinates.append([line.partition("=")[2].split(",") for line in text.split()])
    assert len(coordinates[0]) == 4
    np.testing.assert_allclose(*np.array(coordinates, float), atol=1e-6)


def test_fieldtrip_trials_are_concatenated():
    data = {
        "trial": make_cell_array(EEG[:600].T, EEG[600:].T),
        "label": make_cell_array(*EEG_NAMES),
        "fsample": 100.0,
        "sampleinfo": [[1, 600], [601, 1280]],
    }
    write_mat("x.mat", data=data)
    info = run_unmix_json("info", "x.mat")
    assert (info["sampling_rate"], info["breaks"]) == (100, [600])
    assert get_fitted_names("x.mat") == EEG_NAMES
    np.testing.assert_array_equal(read_values("x.mat"), EEG)


def test_colheaders_name_the_columns_of_a_mat_file():
    values = np.column_stack([np.arange(len(EEG)) / 50, EEG])
    write_mat("x.mat", data=values, colheaders=make_cell_array("time", *EEG_NAMES))
    signals = package.read("x.mat")
    assert (signals.channel_names, signals.sampling_rate) == (EEG_NAMES, 50)


@pytest.mark.parametrize("offset", [150, 1000, -100, -2])
def test_flipped_bit_in_a_compressed_mat_file_is_an_error(offset):
    scipy.io.savemat("x.mat", {"x": EEG}, do_compression=True)
    content = bytearray(Path("x.mat").read_bytes())
    content[offset] ^= 4
    Path("x.mat").write_bytes(content)
    assert "x.mat" in run_expecting_error("convert", "x.mat", "-o", "x.npy")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("x_raw.fif", b"\0\0\0\x64\0\0\0\x1f", "FIF format.*unmix.mne.fit"),
        ("x.hea", b"x 2 360 1000\n", "WFDB.*rdsamp"),
        ("x.ahdr", b"Brain Vision V-Amp Data Header File\n", "V-Amp.*mne"),
        ("x.xlsx", b"PK\3\4", "workbook.*CSV"),
        ("x.npz", b"PK\3\4", "NPZ.*numpy.save"),
        ("x.parquet", b"PAR1", "Parquet.*pandas"),
        ("x.csv", gzip.compress(b"1,2\n", mtime=0), "gzip.*gunzip"),
    ],
)
def test_error_names_unsupported_format(name, content, expected):
    Path(name).write_bytes(content)
    with pytest.raises(ValueError, match=expected):
        package.read(name)


def test_fieldtrip_time_locked_trials_are_concatenated():
    data = {
        "trial": EEG.reshape(10, RATE, 4).transpose(0, 2, 1),
        "label": make_cell_array(*EEG_NAMES),
        "time": np.arange(RATE) / RATE,
        "dimord": "rpt_chan_time",
    }
    write_mat("x.mat", data=data)
    info = run_unmix_json("info", "x.mat")
    assert (info["sampling_rate"], len(info["breaks"])) == (RATE, 9)
    np.testing.assert_array_equal(read_values("x.mat"), EEG)
