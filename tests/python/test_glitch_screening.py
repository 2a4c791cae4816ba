"""Screening excludes up to 10% of corrupt rows, and never a sparse source."""

import numpy as np
import pytest
from known_sources import draw_mixture
from matching import compute_min_correlation
from scipy.signal import lfilter

import unmix

pytestmark = pytest.mark.filterwarnings("ignore::unmix.FindingWarning")

SEEDS = range(10)


def get_glitch_rows(ica):
    ranges = [item.samples for item in ica.findings_ if item.kind == "glitches"]
    return {row for samples in ranges for span in samples for row in range(*span)}


def set_sentinel_rows(rng, data, rows):
    data[rows] = -9999


def set_sentinel_cells(rng, data, rows):
    data[rows, rng.integers(data.shape[1], size=len(rows))] = -9999


def set_sentinel_channel_pair(rng, data, rows):
    data[rows, :2] = 32767


def add_spikes_to_one_channel(rng, data, rows):
    data[rows, 1] += rng.choice([-1, 1], len(rows)) * rng.uniform(300, 3000, len(rows))


def add_common_mode_spikes(rng, data, rows):
    data[rows] += rng.uniform(500, 1000, (len(rows), 1))


def add_noise_bursts(rng, data, rows):
    data[rows] += 1000 * rng.normal(size=data[rows].shape)


@pytest.mark.parametrize("is_contiguous", [False, True], ids=["scattered", "contiguous"])
@pytest.mark.parametrize("fraction", [0.002, 0.006, 0.03, 0.1])
@pytest.mark.parametrize(
    "corrupt",
    [
        set_sentinel_rows,
        set_sentinel_cells,
        set_sentinel_channel_pair,
        add_spikes_to_one_channel,
        add_common_mode_spikes,
        add_noise_bursts,
    ],
)
def test_excludes_exactly_the_corrupt_rows(corrupt, fraction, is_contiguous):
    for seed in SEEDS:
        rng, sources, data = draw_mixture(seed, ["laplace"] * 4, n_samples=5000)
        row_count = round(fraction * len(data))
        rows = rng.choice(len(data), row_count, replace=False)
        if is_contiguous:
            rows = np.arange(row_count) + 1000
        corrupt(rng, data, rows)
        ica = unmix.ICA().fit(data)
        assert get_glitch_rows(ica) == set(rows), seed
        estimates = ica.transform(np.delete(data, rows, axis=0))
        assert compute_min_correlation(np.delete(sources, rows, axis=0), estimates) > 0.99


@pytest.mark.parametrize(("channel_count", "sample_count"), [(2, 400), (32, 20_000)])
def test_excludes_sentinel_cells_at_any_size(channel_count, sample_count):
    rng, _, data = draw_mixture(
        0, ["laplace", "uniform"] * (channel_count // 2), n_samples=sample_count
    )
    rows = rng.choice(sample_count, sample_count // 10, replace=False)
    set_sentinel_cells(rng, data, rows)
    assert get_glitch_rows(unmix.ICA().fit(data)) == set(rows)


AMPLITUDES = {
    "constant": lambda rng, count: np.full(count, 30.0),
    "one sign": lambda rng, count: rng.uniform(15, 30, count),
    "laplace": lambda rng, count: 30 * rng.laplace(size=count),
}


def draw_with_sparse_sources(seed, peak_count, amplitude, background, sparse_count=1):
    rng, sources, _ = draw_mixture(seed, ["laplace"] * 5, n_samples=10_000)
    sources[:, :sparse_count] *= background
    for column in range(sparse_count):
        rows = rng.choice(len(sources), peak_count, replace=False)
        sources[rows, column] += AMPLITUDES[amplitude](rng, peak_count)
    left, _, right = np.linalg.svd(rng.normal(size=(5, 5)))
    return rng, sources, sources @ (left * np.geomspace(1, 0.05, 5) @ right)


@pytest.mark.parametrize("background", [0, 0.03])
@pytest.mark.parametrize("amplitude", AMPLITUDES)
@pytest.mark.parametrize(
    ("peak_count", "sparse_count"), [(6, 1), (30, 1), (300, 1), (1000, 1), (20, 3)]
)
def test_keeps_sparse_sources(peak_count, sparse_count, amplitude, background):
    for seed in SEEDS:
        _, sources, data = draw_with_sparse_sources(
            seed, peak_count, amplitude, background, sparse_count
        )
        ica = unmix.ICA().fit(data)
        assert len(get_glitch_rows(ica)) <= 1, seed  # A lone outlier forms no line.
        assert compute_min_correlation(sources, ica.transform(data)) > 0.99, seed


@pytest.mark.parametrize("peak_count", [1, 2])
def test_keeps_the_only_peaks_of_a_source(peak_count):
    for seed in SEEDS:
        _, sources, data = draw_with_sparse_sources(seed, peak_count, "one sign", 0)
        assert compute_min_correlation(sources, unmix.ICA().fit_transform(data)) > 0.99, seed


@pytest.mark.parametrize("corrupt", [set_sentinel_rows, set_sentinel_cells, add_noise_bursts])
def test_separates_glitches_from_a_sparse_source(corrupt):
    for seed in SEEDS:
        rng, sources, data = draw_with_sparse_sources(seed, 30, "one sign", 0.03)
        rows = rng.choice(len(data), 100, replace=False)
        corrupt(rng, data, rows)
        ica = unmix.ICA().fit(data)
        assert get_glitch_rows(ica) == set(rows), seed
        estimates = ica.transform(np.delete(data, rows, axis=0))
        assert compute_min_correlation(np.delete(sources, rows, axis=0), estimates) > 0.99


def test_fastica_keeps_a_sparse_source_in_16_bit_audio():
    for seed in SEEDS:
        _, sources, data = draw_with_sparse_sources(seed, 30, "one sign", 0)
        data = np.round(data / np.abs(data).max() * 30_000).astype(np.int16)
        assert (
            compute_min_correlation(sources, unmix.FastICA(random_state=0).fit_transform(data))
            > 0.99
        )


def test_keeps_high_amplitude_segment_of_low_amplitude_recording():
    for seed in SEEDS:
        rng, sources, _ = draw_mixture(seed, ["sparse"] * 3, n_samples=40_000)
        sources = lfilter([1], [1, -0.95], sources, axis=0) + 0.02 * rng.normal(size=sources.shape)
        sources[4000:] = 0
        data = sources @ rng.normal(size=(3, 3)) + 1e-4 * rng.normal(size=sources.shape)
        assert get_glitch_rows(unmix.ICA().fit(data)) == set(), seed


@pytest.mark.parametrize("seed", range(5))
def test_sparse_source_survives_among_more_numerous_bursts(seed):
    rng = np.random.default_rng(seed)
    sources = rng.laplace(size=(2000, 2))
    sources[:, 0] *= 10 * (rng.random(2000) < 0.01)
    data = sources @ [[1, 0.6], [0.4, -1]]
    data[:100] += 1000 * rng.normal(size=(100, 2))
    ica = unmix.ICA().fit(data)
    assert ica.n_components_ == 2
    assert compute_min_correlation(sources[100:], ica.transform(data[100:])) > 0.99
