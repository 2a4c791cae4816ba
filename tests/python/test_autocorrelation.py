"""Tests, error bars and sample counts use the effective sample count."""

import pickle

import numpy as np
import pytest
from known_sources import draw_mixture
from scipy import signal, stats

import unmix

pytestmark = pytest.mark.filterwarnings("ignore::unmix.FindingWarning")

SEEDS = range(20)
COEFFICIENTS = [0, 0.5, 0.9, 0.99]


def draw_ar1(rng, coefficient, shape):
    """Stationary Gaussian AR(1) processes of unit variance."""
    innovations = np.sqrt(1 - coefficient**2) * rng.normal(size=(shape[0] + 1000, shape[1]))
    return signal.lfilter([1], [1, -coefficient], innovations, axis=0)[1000:]


def fit_mixture(rng, sources, **options):
    mixing = rng.normal(size=(sources.shape[1],) * 2)
    return unmix.ICA(**options).fit(sources @ mixing.T), mixing


def has_finding(ica, kind):
    return any(finding.kind == kind for finding in ica.findings_)


def count_gaussian_findings(draw_sources, seeds=SEEDS):
    fits = (fit_mixture(rng, draw_sources(rng))[0] for rng in map(np.random.default_rng, seeds))
    return sum(has_finding(ica, "gaussian_components") for ica in fits)


@pytest.mark.parametrize("shape", [(10_000, 2), (10_000, 3), (3000, 6)], ids=str)
@pytest.mark.parametrize("coefficient", COEFFICIENTS)
def test_flags_gaussian_ar1_sources(coefficient, shape):
    """In 95% of the fits."""
    assert count_gaussian_findings(lambda rng: draw_ar1(rng, coefficient, shape), range(60)) >= 57


@pytest.mark.parametrize("band", [(1, 40), (8, 12)], ids=str)
def test_flags_band_limited_gaussian_noise(band):
    sections = signal.butter(4, band, "bandpass", fs=1000, output="sos")

    def draw_noise(rng):
        return signal.sosfilt(sections, rng.normal(size=(22_000, 4)), axis=0)[2000:]

    assert count_gaussian_findings(draw_noise) >= 19


@pytest.mark.parametrize("distribution", [stats.laplace, stats.uniform, stats.expon])
@pytest.mark.parametrize("coefficient", COEFFICIENTS)
def test_does_not_flag_non_gaussian_ar1_sources(coefficient, distribution):
    def draw_sources(rng):
        return distribution.ppf(stats.norm.cdf(draw_ar1(rng, coefficient, (20_000, 3))))

    assert count_gaussian_findings(draw_sources) <= 1


def test_periodic_sources_get_no_finding():
    time = np.linspace(0, 8, 2000)
    sources = np.column_stack([np.sin(2 * time), np.sign(np.sin(3 * time)), time % 1])
    assert fit_mixture(np.random.default_rng(0), sources)[0].findings_ == []


def test_gaussian_components_have_full_interference():
    rng = np.random.default_rng(0)
    ica, _ = fit_mixture(rng, draw_ar1(rng, 0.99, (10_000, 3)))
    np.testing.assert_array_equal(ica.interference(), 1 - np.eye(3))


@pytest.mark.parametrize("distribution", [stats.laplace(), stats.t(5), stats.gumbel_r()])
@pytest.mark.parametrize("coefficient", COEFFICIENTS)
def test_predicts_interference_within_a_factor_of_two(coefficient, distribution):
    predicted, measured = [], []
    for rng in map(np.random.default_rng, SEEDS):
        sources = distribution.ppf(stats.norm.cdf(draw_ar1(rng, coefficient, (50_000, 3))))
        ica, mixing = fit_mixture(rng, sources)
        powers = np.sort((ica.components_ @ mixing * sources.std(axis=0)) ** 2)
        measured.append((powers[:, :-1] / powers[:, -1:]).sum())
        predicted.append(ica.interference().sum())
    assert 0.5 < np.mean(predicted) / np.mean(measured) < 2


def test_interference_survives_saving_and_pickling(tmp_path):
    rng = np.random.default_rng(0)
    ica, _ = fit_mixture(rng, draw_ar1(rng, 0.9, (10_000, 3)) ** 3)
    ica.save(tmp_path / "model.json")
    for restored in (unmix.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(ica))):
        np.testing.assert_array_equal(restored.interference(), ica.interference())


def test_oversampling_does_not_add_samples():
    rng, sources, _ = draw_mixture(0, ["laplace"] * 20, n_samples=1000)
    ica, _ = fit_mixture(rng, signal.resample_poly(sources, 10, 1))
    (finding,) = [item for item in ica.findings_ if item.kind == "too_few_samples"]
    effective_count = int(finding.message.split("count as ")[1].split()[0])
    assert 1000 <= effective_count <= 2000


def test_auto_does_not_count_autocorrelated_noise():
    for seed in range(5):
        rng, sources, _ = draw_mixture(seed, ["laplace"] * 4, n_samples=20_000)
        data = sources @ rng.normal(size=(4, 16)) + 0.3 * draw_ar1(rng, 0.95, (20_000, 16))
        assert unmix.ICA("auto").fit(data).n_components_ == 4


def test_autocorrelated_gaussian_components_are_unstable():
    indices = []
    for rng in map(np.random.default_rng, range(5)):
        ica, _ = fit_mixture(rng, draw_ar1(rng, 0.99, (10_000, 5)), n_runs=20)
        indices.extend(ica.stability_)
    assert np.median(indices) < 0.7
