"""FastICA, fastica and picard match the reference implementations, except on degenerate data."""

import inspect

import numpy as np
import picard
import pytest
from matching import compute_min_correlation
from numpy.testing import assert_allclose
from sklearn import decomposition

import unmix


def assert_close(actual, expected, tolerance=1e-4):
    assert np.shape(actual) == np.shape(expected)
    if expected is None:
        assert actual is None
    else:
        assert np.asarray(actual).dtype == np.asarray(expected).dtype
        assert_allclose(actual, expected, atol=tolerance * np.abs(expected).max())


def evaluate_power(x, exponent):
    return x**exponent, (exponent * x ** (exponent - 1)).mean(axis=-1)


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (unmix.FastICA, decomposition.FastICA),
        (unmix.fastica, decomposition.fastica),
        (unmix.Picard, picard.Picard),
        (unmix.picard, picard.picard),
    ],
)
def test_signatures_agree(actual, expected):
    def get_parameters(function):
        parameters = inspect.signature(function).parameters.values()
        return [(item.name, item.kind, item.default) for item in parameters]

    assert get_parameters(actual) == get_parameters(expected)


@pytest.mark.parametrize("algorithm", ["parallel", "deflation"])
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"n_components": 3, "whiten": "arbitrary-variance"},
        {"fun": "exp", "whiten_solver": "eigh"},
        {"fun": "cube", "w_init": np.tri(4)},
        {"fun_args": {"alpha": 1.5}},
        {"fun": evaluate_power, "fun_args": {"exponent": 3}},
    ],
)
def test_fastica_class_matches_reference(algorithm, parameters, mixture):
    # From the seeds 0 and 2, scikit-learn's deflation stops at a saddle.
    for seed in (1, 3, 4):
        actual, expected = (
            module.FastICA(algorithm=algorithm, random_state=seed, **parameters)
            for module in (unmix, decomposition)
        )
        assert_close(actual.fit_transform(mixture), expected.fit_transform(mixture))
        assert vars(actual).keys() == vars(expected).keys()
        for name in ("components_", "mixing_", "mean_", "whitening_", "n_iter_"):
            assert_close(getattr(actual, name), getattr(expected, name))


@pytest.mark.parametrize("whiten", ["unit-variance", False])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_fastica_function_matches_reference(whiten, dtype, mixture):
    data = mixture if whiten else decomposition.PCA(whiten=True).fit_transform(mixture)
    arguments = {"whiten": whiten, "random_state": 0, "return_X_mean": True, "return_n_iter": True}
    returned = [
        module.fastica(data.astype(dtype), **arguments) for module in (unmix, decomposition)
    ]
    for actual, expected in zip(*returned, strict=True):
        assert_close(actual, expected, 1e-3)


class Logistic:
    def log_lik(self, y):
        return 2 * np.logaddexp(y / 2, -y / 2)

    def score_and_der(self, y):
        return np.tanh(y / 2), (1 - np.tanh(y / 2) ** 2) / 2


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"n_components": 3},
        {"fun": "exp"},
        {"fun": "cube", "fastica_it": 2},
        {"ortho": False},
        {"ortho": False, "extended": True},
        {"ortho": False, "fun": Logistic()},
        {"ortho": False, "centering": False, "w_init": np.tri(4)},
    ],
)
def test_picard_matches_reference(parameters, mixture):
    data = (mixture - mixture.mean(axis=0)).T
    for seed in range(3):
        returned = [
            module.picard(data, random_state=seed, **parameters) for module in (unmix, picard)
        ]
        for actual, expected in zip(*returned, strict=True):
            assert_close(actual, expected)


@pytest.mark.filterwarnings("ignore::unmix.FindingWarning")
def test_components_match_reference_on_real_eeg(data_directory):
    data = np.fromfile(data_directory / "eeg/eeglab/eeglab_data.fdt", "<f4").reshape(-1, 32)
    data = data.astype(float)
    actual, expected = (item.FastICA(random_state=0).fit(data) for item in (unmix, decomposition))
    assert actual.n_iter_ == expected.n_iter_
    assert_close(actual.mixing_, expected.mixing_, 1e-3)
    actual, expected = (item.picard(data.T, random_state=0)[1] for item in (unmix, picard))
    assert_close(actual, expected, 1e-3)


def test_edited_attributes_take_effect(mixture):
    ica = unmix.FastICA(random_state=0).fit(mixture)
    sources = ica.transform(mixture)
    ica.mixing_[:, 0] = 0
    assert_allclose(ica.inverse_transform(sources), sources @ ica.mixing_.T + ica.mean_)


def separate_by_fastica(data):
    return unmix.FastICA(random_state=0).fit_transform(data)


def separate_by_picard(data):
    return unmix.picard(data.T, random_state=0)[2].T


@pytest.mark.parametrize("separate", [separate_by_fastica, separate_by_picard])
class TestDegenerateInputs:
    def test_average_reference(self, separate, sources):
        data = sources @ np.random.default_rng(2).normal(size=(4, 5))
        with pytest.warns(unmix.FindingWarning):
            estimates = separate((data - data.mean(axis=1, keepdims=True)).astype(np.float32))
        assert estimates.shape == sources.shape
        assert compute_min_correlation(sources, estimates) > 0.99

    def test_constant_channel(self, separate, sources, mixture):
        with pytest.warns(unmix.FindingWarning):
            estimates = separate(np.column_stack([np.ones(3000), mixture]))
        assert compute_min_correlation(sources, estimates) > 0.99

    def test_glitch(self, separate, sources, mixture):
        mixture[0, 1] = 10_000
        with pytest.warns(unmix.FindingWarning):
            estimates = separate(mixture)
        assert compute_min_correlation(sources[1:], estimates[1:]) > 0.99
        assert_allclose(estimates[1:].mean(axis=0), 0, atol=1e-6)


def test_fastica_does_not_stop_at_a_saddle():
    for seed in range(200):
        rng = np.random.default_rng(seed)
        sources = rng.laplace(size=(3000, 2))
        estimates = unmix.FastICA(random_state=seed).fit_transform(
            sources @ rng.normal(size=(2, 2))
        )
        assert compute_min_correlation(sources, estimates) > 0.99, seed


@pytest.mark.filterwarnings("ignore::unmix.FindingWarning")
@pytest.mark.parametrize("ortho", [True, False])
@pytest.mark.parametrize(("channel_count", "n_components"), [(2, None), (5, None), (30, 6)])
def test_picard_class_matches_reference_order_and_signs(ortho, channel_count, n_components):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        source_count = n_components or channel_count
        data = rng.laplace(size=(3000, source_count)) @ rng.normal(
            size=(source_count, channel_count)
        )
        data += 1 + 0.01 * rng.normal(size=data.shape)
        actual, expected = (
            estimator(n_components, ortho=ortho, random_state=seed).fit(data)
            for estimator in (unmix.Picard, picard.Picard)
        )
        assert_allclose(actual.whitening_, expected.whitening_, rtol=1e-5, atol=1e-9)
        assert_allclose(actual.transform(data), expected.transform(data), atol=1e-5)
