"""The rank is neither lowered by exact integers nor raised by filtered rounding noise."""

import numpy as np
import pytest
from known_sources import draw_mixture
from matching import compute_min_correlation
from scipy.signal import butter, lfilter, sosfiltfilt

import unmix

pytestmark = pytest.mark.filterwarnings("ignore::unmix.FindingWarning")

SEEDS = range(20)

COUNTS = {
    "poisson 3": lambda rng, shape: rng.poisson(3, shape),
    "poisson 10": lambda rng, shape: rng.poisson(10, shape),
    "geometric": lambda rng, shape: rng.geometric(0.3, shape),
    "dice": lambda rng, shape: rng.integers(6, size=shape),
}


def draw_unimodular_matrix(rng, size):
    """An integer matrix with an integer inverse: its weakest direction is below one step."""
    lower, upper = rng.integers(1, 3, (2, size, size))
    return (np.tril(lower, -1) + np.eye(size)) @ (np.triu(upper, 1) + np.eye(size))


@pytest.mark.parametrize("size", [3, 4])
@pytest.mark.parametrize("draw_counts", COUNTS.values(), ids=COUNTS)
def test_exact_integer_mixture_has_full_rank(draw_counts, size):
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        sources = draw_counts(rng, (3000, size))
        data = sources @ draw_unimodular_matrix(rng, size).T
        ica = unmix.ICA().fit(data)
        assert ica.n_components_ == size, seed
        assert compute_min_correlation(sources, ica.transform(data)) > 0.95, seed


def test_coarsely_rounded_interpolation_still_lowers_the_rank():
    for seed in SEEDS:
        _, _, data = draw_mixture(seed, ["laplace"] * 3, n_channels=3)
        data += draw_mixture(seed)[1][:, :3] * 4
        data = np.round(3 * np.column_stack([data, data @ [0.2, 0.35, 0.45]]))
        assert unmix.ICA().fit(data).n_components_ == 3, seed


FILTERS = {
    "high-pass": butter(4, 1, "highpass", fs=250, output="sos"),
    "band-pass": butter(4, [1, 40], "bandpass", fs=250, output="sos"),
}


def draw_eeg_like(seed, channel_count):
    """Autocorrelated channels of about 20 uV, each with a source of its own."""
    rng, sources, _ = draw_mixture(seed, ["laplace"] * channel_count, n_samples=15_000)
    sources = lfilter([1], [1, -0.7], sources**3 / 20, axis=0)
    mixing = np.eye(channel_count) + rng.normal(size=(channel_count,) * 2) / (
        3 * np.sqrt(channel_count)
    )
    return rng, 10 * sources @ mixing


@pytest.mark.parametrize("sections", FILTERS.values(), ids=FILTERS)
@pytest.mark.parametrize(("channel_count", "interpolated_count"), [(6, 1), (20, 3)])
@pytest.mark.parametrize("is_referenced", [False, True], ids=["as recorded", "average reference"])
def test_interpolated_rounded_then_filtered(
    is_referenced, channel_count, interpolated_count, sections
):
    for seed in range(5):
        rng, data = draw_eeg_like(seed, channel_count)
        weights = rng.dirichlet(np.ones(4), interpolated_count)
        data = np.column_stack([data, data[:, :4] @ weights.T])
        if is_referenced:
            data -= data.mean(axis=1, keepdims=True)
        ica = unmix.ICA().fit(sosfiltfilt(sections, np.round(data, 1), axis=0))
        assert ica.n_components_ == channel_count - is_referenced, seed


@pytest.mark.parametrize("sections", FILTERS.values(), ids=FILTERS)
def test_bipolar_channel_rounded_then_filtered(sections):
    for seed in range(5):
        _, data = draw_eeg_like(seed, 6)
        data = np.round(np.column_stack([data, data[:, 0] - data[:, 1]]), 1)
        ica = unmix.ICA().fit(sosfiltfilt(sections, data, axis=0))
        assert ica.n_components_ == 6, seed
        assert [item.channels for item in ica.findings_] == [[0, 1, 6]]


@pytest.mark.parametrize("kind", ["laplace", "uniform", "gaussian"])
@pytest.mark.parametrize("coefficient", [0, 0.7])
def test_one_weak_direction_of_a_mixture_is_not_noise(kind, coefficient):
    for seed in SEEDS:
        rng, sources, _ = draw_mixture(seed, [kind] * 6)
        left, _, right = np.linalg.svd(rng.normal(size=(6, 6)))
        data = lfilter([1], [1, -coefficient], sources, axis=0) @ (left * [1, 1, 1, 1, 1, 1e-4])
        assert unmix.ICA().fit(data @ right).n_components_ == 6, seed
