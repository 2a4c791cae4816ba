"""Small recordings, written by other libraries or field by field."""

from pathlib import Path

import edfio
import numpy as np
import pybv
import scipy.io
from command import run_unmix_json

EEG_NAMES = ["Fp1", "Fz", "Cz", "Oz"]
RATE = 128


def make_eeg(sample_count=1280, seed=0, channel_count=4):
    """Samples x channels, in microvolts, which float32 and a table represent exactly."""
    random = np.random.default_rng(seed)
    sources = random.laplace(size=(sample_count, channel_count))
    mixing = np.eye(channel_count) + 0.3 * random.normal(size=(channel_count, channel_count))
    return np.round(160 * sources @ mixing) / 8


def write_table(path, columns, preamble="", header=True):
    """`columns` maps names to cells."""
    rows = [columns] if header else []
    rows += zip(*columns.values(), strict=True)
    Path(path).write_text(preamble + "".join(",".join(map(str, row)) + "\n" for row in rows))


def name_columns(values, names=EEG_NAMES):
    return dict(zip(names, values.T, strict=True))


def write_edf(path, columns, annotations=None):
    signals = [
        edfio.EdfSignal(np.asarray(values, float), RATE, label=name, physical_dimension="uV")
        for name, values in columns.items()
    ]
    edfio.Edf(signals, annotations=annotations).write(path)


def patch_bytes(path, offset, replacement):
    with Path(path).open("r+b") as file:
        file.seek(offset)
        file.write(replacement)


def replace_bytes(path, old, new):
    content = Path(path).read_bytes()
    assert old in content
    Path(path).write_bytes(content.replace(old, new))


def truncate_file(path, byte_count):
    Path(path).write_bytes(Path(path).read_bytes()[:-byte_count])


def write_brainvision(stem, values, names=EEG_NAMES, markers=()):
    pybv.write_brainvision(
        data=values.T * 1e-6, sfreq=RATE, ch_names=names, fname_base=stem, folder_out="."
    )
    with Path(f"{stem}.vmrk").open("a") as file:
        file.writelines(f"Mk{number}={marker}\n" for number, marker in enumerate(markers, 2))


def make_eeglab_struct(values, names=EEG_NAMES, **channel_fields):
    fields = {"labels": names, **channel_fields}
    channels = np.array(list(zip(*fields.values(), strict=True)), [(key, "O") for key in fields])
    return {
        "nbchan": float(len(names)),
        "pnts": float(len(values)),
        "trials": 1.0,
        "srate": float(RATE),
        "data": values.T.astype(np.float32),
        "chanlocs": channels,
    }


def write_mat(path, **variables):
    scipy.io.savemat(path, variables, appendmat=False)


def get_fitted_names(*arguments):
    channels = run_unmix_json("info", *arguments)["channels"]
    return [channel["name"] for channel in channels if channel["fitted"]]
