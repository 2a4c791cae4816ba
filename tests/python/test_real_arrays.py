"""On real data, screening reports no peak as a glitch and drops no low-variance direction."""

import mne
import numpy as np
import pandas as pd
import pytest
import soundfile
from PIL import Image

import unmix


def load_signals(path):
    raw = mne.io.read_raw(path, verbose="error")
    return raw.get_data("eeg").T


def load_clips(directory):
    sounds = sorted((soundfile.read(path)[0] for path in directory.glob("*.wav")), key=len)[1:]
    return np.column_stack([sound[: len(sounds[0])] for sound in sounds])


def load_colours(path):
    return np.asarray(Image.open(path)).reshape(-1, 3)


def load_patches(path):
    image = np.asarray(Image.open(path).convert("L"))
    return np.lib.stride_tricks.sliding_window_view(image, (4, 4))[::3, ::3].reshape(-1, 16)


# How to read each file, and its rank.
ARRAYS = {
    "audio/sources": (load_clips, 6),
    "ecg/adfecgdb/r01.edf": (load_signals, 5),
    "ecg/foetal_ecg.dat": (lambda path: np.loadtxt(path)[:, 1:], 8),
    "eeg/eeglab/eeglab_data.set": (load_signals, 32),
    "formats/bdf/test.bdf": (load_signals, 72),
    "formats/brainvision/test.vhdr": (load_signals, 26),
    "formats/edf/short_psg.edf": (load_signals, 7),
    "genes/staph_X.csv": (lambda path: pd.read_csv(path, index_col=0), 105),
    **{f"eeg/bci2000/S001R0{run}.edf": (load_signals, 64) for run in (3, 4, 7, 8)},
    **{f"images/{name}.png": (load_colours, 3) for name in ("astronaut", "chelsea", "coffee")},
    **{f"images/{name}.png": (load_patches, 16) for name in ("camera", "grass", "gravel")},
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ARRAYS)
def test_no_glitch_is_found_and_no_direction_lost(name, data_directory):
    read, rank = ARRAYS[name]
    ica = unmix.ICA(method="picard-o", max_iter=1).fit(read(data_directory / name))
    assert [item.message for item in ica.findings_ if item.kind == "glitches"] == []
    assert ica.n_components_ == rank


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_heavy_tailed_table_loses_no_more_than_two_rows(data_directory):
    """Its rows are cells, so a lone extreme one is indistinguishable from a glitch."""
    table = pd.read_csv(data_directory / "causal/sachs/sachs.2005.continuous.txt", sep="\t")
    ica = unmix.ICA(method="picard-o", max_iter=1).fit(table)
    assert ica.n_samples_ >= len(table) - 2
    assert ica.n_components_ == 11
