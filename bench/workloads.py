"""The arrays that the speed tables are measured on, each samples x channels in float64."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


class MissingDataError(Exception):
    """A workload needs the public recordings, and UNMIX_DATA does not contain them."""


def get_data_path(relative: str) -> Path:
    """A file or directory among the public recordings."""
    root = os.environ.get("UNMIX_DATA")
    if not root or not (Path(root) / relative).exists():
        raise MissingDataError(f"set UNMIX_DATA to a directory that contains {relative}")
    return Path(root) / relative


def draw_sources(rng: np.random.Generator, n_sources: int, n_samples: int) -> Array:
    """Half Laplace, a quarter uniform and a quarter t(5)."""
    quarter = n_sources // 4
    return np.hstack(
        [
            rng.laplace(size=(n_samples, n_sources - 2 * quarter)),
            rng.uniform(-1, 1, size=(n_samples, quarter)),
            rng.standard_t(5, size=(n_samples, quarter)),
        ]
    )


def generate_synthetic(n_channels: int, n_samples: int, seed: int = 0) -> Array:
    """A random mixture of the sources of `draw_sources`."""
    rng = np.random.default_rng(seed)
    return draw_sources(rng, n_channels, n_samples) @ rng.normal(size=(n_channels, n_channels))


def load_audio() -> Array:
    """The six long clips, cut to the shortest and mixed at random."""
    from scipy.io import wavfile

    clips = [wavfile.read(path)[1] for path in sorted(get_data_path("audio/sources").glob("*.wav"))]
    clips = sorted(clips, key=len)[-6:]
    sources = np.column_stack([clip[: len(clips[0])] for clip in clips]) / 2**15
    return np.asarray(sources @ np.random.default_rng(0).normal(size=(6, 6)))


def load_eeg32() -> Array:
    """EEGLAB's sample recording."""
    values = np.fromfile(get_data_path("eeg/eeglab/eeglab_data.fdt"), dtype="<f4")
    return values.reshape(-1, 32).astype(np.float64)


def load_eeg64() -> Array:
    """Four BCI2000 runs of one subject, each after a 1 Hz high-pass."""
    import mne

    runs = [
        mne.io.read_raw_edf(path, preload=True, verbose="error").filter(1, None, verbose="error")
        for path in sorted(get_data_path("eeg/bci2000").glob("*.edf"))
    ]
    return np.ascontiguousarray(np.hstack([run.get_data() for run in runs]).T)


def load_patches() -> Array:
    """Half a million 8 x 8 patches, drawn evenly from six grey photographs."""
    from PIL import Image

    rng, n_samples = np.random.default_rng(0), 500_000
    paths = sorted(get_data_path("images").glob("*.png"))
    drawn = []
    for path in paths:
        image = np.asarray(Image.open(path).convert("L"), dtype=np.float64)
        windows = np.lib.stride_tricks.sliding_window_view(image, (8, 8))
        rows, columns = rng.integers(windows.shape[:2], size=(n_samples // len(paths) + 1, 2)).T
        drawn.append(windows[rows, columns].reshape(-1, 64))
    return np.vstack(drawn)[:n_samples]


WORKLOADS: dict[str, Callable[[], Array]] = {
    "audio": load_audio,
    "eeg32": load_eeg32,
    "eeg64": load_eeg64,
    "patches": load_patches,
    "long": lambda: generate_synthetic(64, 1_000_000),
    "wide": lambda: generate_synthetic(256, 200_000),
}


@cache
def load_workload(name: str) -> Array:
    """A workload by name, made once."""
    return WORKLOADS[name]()
