"""The default method on distorted mixtures: a seeded part of bench/robustness.py."""

import numpy as np
import pytest
from known_sources import draw_mixture

import unmix
from bench.distortions import DISTORTIONS
from bench.implementations import fit_scikit_learn, fit_unmix
from bench.quality import compute_amari_error
from bench.robustness import count_failures, generate_mixture

pytestmark = pytest.mark.filterwarnings("ignore::unmix.FindingWarning")

SIZE = (4, 10_000)


@pytest.mark.parametrize("family", ["Laplace", "mixed"])
@pytest.mark.parametrize("distortion", DISTORTIONS)
def test_fails_no_more_often_than_fastica(distortion, family):
    cell = (family, distortion, SIZE, range(5))
    assert count_failures(fit_unmix, *cell) <= count_failures(fit_scikit_learn, *cell)


DISTORT_VALUES = {
    "clipped": lambda data: np.clip(data, *np.quantile(data, [0.025, 0.975], axis=0)),
    "coarse integers": lambda data: np.round(1.5 * data / data.std()),
}


@pytest.mark.parametrize("distort", DISTORT_VALUES.values(), ids=DISTORT_VALUES)
def test_is_never_clearly_worse_than_picard_o(distort):
    for seed in range(20):
        _, sources, data = draw_mixture(seed, ["laplace"] * 4, n_samples=10_000)
        mixing = np.linalg.lstsq(sources, data)[0].T
        data = distort(data)
        default, classical = (
            compute_amari_error(fit_unmix(data, seed, method=method), mixing, data)
            for method in ("adaptive", "picard-o")
        )
        assert default < 2 * classical + 5, seed


def test_fallback_is_reported_and_has_densities():
    data = generate_mixture("Laplace", "5% clipped", SIZE, 0).data
    ica = unmix.ICA(n_threads=1).fit(data)
    assert ica.termination_reason_ == "gradient_tolerance"
    assert len(ica.history_) == ica.n_iter_ + 1
    np.testing.assert_allclose(np.corrcoef(ica.transform(data).T), np.eye(4), atol=1e-6)
    assert 0 < ica.interference().max() < 0.01
    np.testing.assert_array_equal(unmix.ICA(n_threads=3).fit(data).components_, ica.components_)


@pytest.mark.parametrize("limits", [(-3, 3), (-np.inf, 3), (0, np.inf)], ids=str)
@pytest.mark.parametrize("decimals", [1, 12])
def test_names_saturated_channels(limits, decimals):
    _, _, data = draw_mixture(0)
    data[:, [1, 4]] = np.clip(data[:, [1, 4]], *limits)
    findings = unmix.ICA().fit(data.round(decimals)).findings_
    assert [(item.kind, item.channels) for item in findings] == [("saturated_channels", [1, 4])]


def test_counts_are_not_saturated():
    rng = np.random.default_rng(0)
    counts = [rng.poisson(0.5, 3000), rng.geometric(0.4, 3000), rng.integers(6, size=3000)]
    assert unmix.ICA().fit(np.column_stack(counts)).findings_ == []


def test_removing_a_component_never_multiplies_the_variance():
    """One event fills every direction, so that the sources' components correlate during it."""
    for seed in range(10):
        rng, sources, _ = draw_mixture(seed, ["laplace"] * 8, n_samples=10_000)
        left, _, right = np.linalg.svd(rng.normal(size=(8, 8)))
        data = sources @ (left * np.geomspace(1, 0.01, 8) @ right)
        event = np.sin(np.outer(np.arange(300), rng.uniform(0.05, 0.2, 8)))
        data[4000:4300] += 10 * np.hanning(300)[:, None] * event
        ica = unmix.ICA().fit(data)
        variances = [ica.remove(data, [k]).var(axis=0).sum() for k in range(8)]
        assert max(variances) < 1.101 * data.var(axis=0).sum(), seed
