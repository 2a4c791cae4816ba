"""Each classical solver separates sources, and converges to its reference's solution."""

import numpy as np
import picard
import pytest
from matching import compute_min_correlation
from sklearn.decomposition import fastica

import unmix

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

SEEDS = range(20)
ORTHOGONAL_METHODS = ["gradient", "fastica", "picard-o"]
CONTRASTS = ["kurtosis", "moments", "logcosh", "gauss", "skew"]


def generate_mixture(seed, n_samples=10_000):
    """Two super- and two sub-Gaussian sources, and their mixture."""
    rng = np.random.default_rng(seed)
    sources = np.column_stack(
        [
            rng.laplace(size=(n_samples, 2)),
            rng.uniform(size=n_samples),
            np.sin(0.05 * np.arange(n_samples)),
        ]
    )
    return sources, sources @ rng.normal(size=(4, 4))


def assert_separates(sources, data, max_iterations, **parameters):
    ica = unmix.ICA(**parameters).fit(data)
    assert compute_min_correlation(sources, ica.transform(data)) > 0.99, parameters
    assert ica.n_iter_ <= max_iterations, parameters
    return ica


@pytest.mark.parametrize("contrast", CONTRASTS)
@pytest.mark.parametrize("method", ORTHOGONAL_METHODS)
def test_every_solver_separates_with_every_contrast(method, contrast):
    for seed in SEEDS:
        assert_separates(
            *generate_mixture(seed),
            400 if method == "gradient" else 80,
            method=method,
            contrast=contrast,
            random_state=seed,
        )


@pytest.mark.parametrize(
    "parameters",
    [
        {"method": "picard"},
        {"method": "picard-o", "contrast_parameter": 2},
        {"method": "picard-o", "precision": "float64", "tol": 1e-11},
        {"method": "fastica", "deflation": True},
        {"method": "gradient", "contrast": "kurtosis", "learning_rate": 0.1, "tol": 1e-4},
    ],
    ids=str,
)
def test_every_variant_separates(parameters):
    for seed in SEEDS:
        assert_separates(
            *generate_mixture(seed),
            1000 if "learning_rate" in parameters else 80,
            random_state=seed,
            **parameters,
        )


def evaluate_gumbel(y):
    """A custom skewed density, which matches a source only with the correct sign."""
    decay = np.exp(-np.maximum(y, -30))
    return y + decay, 1 - decay, decay


@pytest.mark.parametrize("method", ["picard", "gradient"])
def test_true_densities_separate_in_any_order(method):
    count = 10_000
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        sub_gaussian = rng.choice([-1, 1], count) * (8 * rng.gamma(1 / 8, size=count)) ** (1 / 8)
        known = {
            "laplace": rng.laplace(size=count),
            "t:3": rng.standard_t(3, count),
            "gengauss:8": sub_gaussian,
            "logistic": rng.logistic(size=count),
            evaluate_gumbel: rng.gumbel(size=count),
        }
        sources = np.column_stack(list(known.values()))
        data = sources @ rng.normal(size=(5, 5))
        densities = [list(known)[k] for k in rng.permutation(5)]
        ica = assert_separates(
            sources, data, 1000 if method == "gradient" else 100, method=method, densities=densities
        )
        # The sub-Gaussian source must be assigned the sub-Gaussian density.
        sub_gaussian_index = np.argmax(abs(np.corrcoef(sub_gaussian, ica.transform(data).T)[0, 1:]))
        assert ica.densities_[sub_gaussian_index].shape == 8


@pytest.mark.parametrize("method", ORTHOGONAL_METHODS)
def test_two_rows_never_converge_to_same_source(method):
    """Every row starts near the same source, so normalising W without decorrelation would fail."""
    sources, _ = generate_mixture(0)
    sources /= sources.std(axis=0)
    start = np.eye(4)[0] + 0.1 * np.random.default_rng(0).normal(size=(4, 4))
    estimates = unmix.ICA(method=method, start=start, saddle_test=False).fit_transform(sources)
    np.testing.assert_allclose(np.corrcoef(estimates.T), np.eye(4), atol=1e-5)
    assert compute_min_correlation(sources, estimates) > 0.99


@pytest.mark.parametrize("contrast", CONTRASTS)
@pytest.mark.parametrize("method", ORTHOGONAL_METHODS)
def test_contrast_separates_super_and_sub_gaussian_sources(method, contrast):
    """Without E G(v), one kind would converge to the equal mixture, which is near the start."""
    rng = np.random.default_rng(0)
    rotation = np.array([[np.cos(0.6), np.sin(0.6)], [-np.sin(0.6), np.cos(0.6)]])
    for sources in (rng.laplace(size=(10_000, 2)), rng.uniform(size=(10_000, 2))):
        assert_separates(
            sources,
            sources,
            100,
            method=method,
            contrast=contrast,
            start=rotation,
            saddle_test=False,
        )


def test_fastica_falls_back_to_lbfgs_after_stall():
    data = np.random.default_rng(0).normal(size=(600, 40))

    def fit_fastica(**parameters):
        with pytest.warns(UserWarning, match="Gaussian|few|converge"):
            return unmix.ICA(method="fastica", max_iter=600, **parameters).fit(data)

    assert not fit_fastica(stabilise=False).converged_
    stabilised = fit_fastica()
    assert stabilised.converged_
    assert fit_fastica(stabilise=False, start=stabilised.components_, tol=1e-5).n_iter_ == 0


def test_non_extended_contrast_fails_on_sub_gaussian_sources():
    sources = np.random.default_rng(0).uniform(size=(10_000, 2))
    estimates = unmix.ICA(method="picard-o", extended=False).fit_transform(sources)
    assert compute_min_correlation(sources, estimates) < 0.8


@pytest.fixture(scope="module")
def white_eeg(data_directory):
    """EEGLAB's sample recording, channels x samples, whitened once for all solvers."""
    data = np.fromfile(data_directory / "eeg/eeglab/eeglab_data.fdt", "<f4").reshape(-1, 32).T
    data = data - data.mean(axis=1, keepdims=True, dtype=float)
    return np.linalg.svd(data, full_matrices=False)[2] * np.sqrt(data.shape[1])


def fit_reference(method, white, start):
    """The baseline's unmixing matrix, and its count of iterations."""
    if method == "fastica":
        _, unmixing, _, n_iter = fastica(
            white.T, whiten=False, w_init=start, tol=1e-10, max_iter=2000, return_n_iter=True
        )
    else:
        _, unmixing, _, n_iter = picard.picard(
            white,
            ortho=method == "picard-o",
            extended=True,
            whiten=False,
            w_init=start,
            return_n_iter=True,
        )
    return unmixing, n_iter


@pytest.mark.filterwarnings("ignore::unmix.FindingWarning")
@pytest.mark.parametrize("method", ["picard-o", "picard", "fastica"])
def test_matches_reference_solution_on_real_eeg(method, white_eeg):
    start = np.linalg.qr(np.random.default_rng(0).normal(size=(32, 32)))[0]
    unmixing, n_iter = fit_reference(method, white_eeg, start)
    ica = unmix.ICA(method=method, start=start, subsample=False, saddle_test=False).fit(white_eeg.T)
    assert compute_min_correlation((unmixing @ white_eeg).T, ica.transform(white_eeg.T)) > 0.99999
    assert ica.n_iter_ <= 2 * n_iter
