"""Degenerate inputs. Each must be separated correctly with the default options."""

import numpy as np
import pytest
from known_sources import SOURCES, draw_mixture
from matching import compute_min_correlation
from sklearn.exceptions import ConvergenceWarning

import unmix

pytestmark = pytest.mark.filterwarnings("ignore::unmix.FindingWarning")

SEEDS = range(20)


def draw_solvable_mixtures(store, kinds=("laplace",) * 6, n_channels=None):
    """The stored mixtures from which least squares, knowing the sources, recovers them."""
    n_solvable = 0
    for seed in SEEDS:
        _, sources, data = draw_mixture(seed, kinds, n_channels)
        data = store(data)
        centred = data - data.mean(axis=0, dtype=float)
        centred /= centred.std(axis=0)
        if (
            compute_min_correlation(
                sources, centred @ np.linalg.lstsq(centred, sources, rcond=None)[0]
            )
            > 0.997
        ):
            n_solvable += 1
            yield sources, data
    assert n_solvable >= 0.8 * len(SEEDS)


def fit_and_verify(sources, data, rows=slice(None)):
    """Fits by default, and checks the separation on `rows` and that removal loses nothing."""
    ica = unmix.ICA().fit(data)
    estimates = ica.transform(data)
    assert np.isfinite(estimates).all()
    assert compute_min_correlation(sources[rows], estimates[rows]) > 0.99
    assert ica.converged_
    np.testing.assert_array_equal(ica.remove(data, []), data)
    return ica


def get_finding_kinds(ica):
    return [finding.kind for finding in ica.findings_]


def get_finding(ica, kind):
    (finding,) = [finding for finding in ica.findings_ if finding.kind == kind]
    return finding


def get_finding_rows(finding):
    return {row for span in finding.samples for row in range(*span)}


def assert_restores(ica, data, tolerance):
    restored = ica.inverse_transform(ica.transform(data))
    assert np.abs(restored - data).max() <= tolerance * np.abs(data).max()


def test_clean_data_gets_no_findings():
    for seed in SEEDS:
        assert fit_and_verify(*draw_mixture(seed)[1:]).findings_ == []


STORAGE = {
    "float64": (lambda x: x, 1e-10),
    "float32": (lambda x: x.astype(np.float32), 1e-4),
    "int16": (lambda x: np.round(x / np.abs(x).max() * 30000).astype(np.int16), 1e-3),
    "scaled int16": (lambda x: np.round(x * 500) * 0.0305176, 1e-3),
    "4 decimals": (lambda x: np.round(x, 4), 1e-4),
    "5 digits": (np.vectorize(lambda x: float(f"{x:.5g}")), 1e-3),
}


@pytest.mark.parametrize(("store", "tolerance"), STORAGE.values(), ids=STORAGE)
def test_average_reference(store, tolerance):
    draws = draw_solvable_mixtures(
        lambda x: store(x - x.mean(axis=1, keepdims=True)), ["laplace"] * 5, 6
    )
    for sources, data in draws:
        ica = fit_and_verify(sources, data)
        assert ica.n_components_ == 5
        assert get_finding_kinds(ica) == ["average_reference"]
        assert_restores(ica, data, tolerance)


@pytest.mark.parametrize(("store", "tolerance"), STORAGE.values(), ids=STORAGE)
@pytest.mark.parametrize("parents", [[2], [1, 4]], ids=["duplicated", "interpolated"])
def test_dependent_channel(parents, store, tolerance):
    draws = draw_solvable_mixtures(
        lambda x: store(np.column_stack([x, x[:, parents].mean(axis=1)]))
    )
    for sources, data in draws:
        ica = fit_and_verify(sources, data)
        assert ica.n_components_ == 6
        assert get_finding(ica, "dependent_channels").channels == [*parents, 6]
        assert_restores(ica, data, tolerance)


@pytest.mark.parametrize("index", [0, 6])
@pytest.mark.parametrize("value", [0.0, 0.1, -3e9])
def test_constant_channel(index, value):
    for seed in SEEDS:
        _, sources, data = draw_mixture(seed)
        data = np.insert(data, index, value, axis=1)
        ica = fit_and_verify(sources, data)
        assert get_finding_kinds(ica) == ["constant_channels"]
        assert ica.findings_[0].channels == [index]
        assert (ica.inverse_transform(ica.transform(data))[:, index] == value).all()


@pytest.mark.parametrize("condition", [1e3, 1e4, 1e5, 1e6])
def test_ill_conditioned_mixture_keeps_every_source(condition):
    for seed in SEEDS:
        rng, sources, _ = draw_mixture(seed)
        left, _, right = np.linalg.svd(rng.normal(size=(6, 6)))
        data = sources @ (left * np.geomspace(1, 1 / condition, 6) @ right)
        ica = fit_and_verify(sources, data)
        assert ica.findings_ == []
        np.testing.assert_allclose(ica.transform(data).std(axis=0), 1, atol=1e-6)


TRANSFORMS = {
    "tiny": lambda x: x * 1e-13,
    "huge": lambda x: x * 1e13,
    "mixed units": lambda x: x * np.array([1, 1e8, 1, 1e-4, 1e4, 1e8]),
    "float32 with an offset": lambda x: (x + 10_000).astype(np.float32),
    "int16": STORAGE["int16"][0],
}


@pytest.mark.parametrize("change", TRANSFORMS.values(), ids=TRANSFORMS)
def test_scales_offsets_and_types(change):
    for sources, data in draw_solvable_mixtures(change):
        assert fit_and_verify(sources, data).findings_ == []


@pytest.mark.parametrize(
    "options",
    [{}, {"method": "picard-o"}, {"method": "fastica", "stop_rule": "step", "tol": 1e-4}],
    ids=["default", "picard-o", "fastica"],
)
def test_two_sources_never_stop_at_a_saddle(options):
    for seed in range(200):
        _, sources, data = draw_mixture(seed, ["laplace"] * 2)
        assert (
            compute_min_correlation(
                sources, unmix.ICA(random_state=seed, **options).fit_transform(data)
            )
            > 0.99
        )


SOURCE_SETS = {
    **{kind: [kind] * 6 for kind in SOURCES if kind not in ("laplace", "gaussian")},
    "one of each": ["uniform", "skewed", "two-valued", "sparse", "poisson", "cauchy"],
    "tied and heavy-tailed": ["sparse", "cauchy", "two-valued"] * 2,
    "sub and super": ["laplace", "uniform", "poisson"] * 2,
    "one heavy-tailed among many": ["cauchy"] + ["laplace"] * 15,
}


@pytest.mark.parametrize("kinds", SOURCE_SETS.values(), ids=SOURCE_SETS)
def test_unusual_sources(kinds):
    for seed in SEEDS:
        assert fit_and_verify(*draw_mixture(seed, kinds)[1:]).findings_ == [], seed


@pytest.mark.parametrize("kinds", [["cauchy"] * 18, ["sparse", "cauchy", "two-valued"] * 4])
def test_many_heavy_tailed_sources(kinds):
    for seed in range(3):
        assert fit_and_verify(*draw_mixture(seed, kinds, n_samples=50_000)[1:]).n_iter_ < 400


@pytest.mark.parametrize(("source_set", "seed"), [("sparse", 197), ("cauchy", 290)])
def test_peaks_that_coincide(source_set, seed):
    fit_and_verify(*draw_mixture(seed, SOURCE_SETS[source_set])[1:])


def set_one_value(rng, data, row):
    data[row, rng.integers(data.shape[1])] = 10_000


def set_sentinel(_, data, row):
    data[row] = -9999


def add_burst(rng, data, row):
    data[row] += 3000 * rng.normal(size=data.shape[1])


@pytest.mark.parametrize("corrupt", [set_one_value, set_sentinel, add_burst])
@pytest.mark.parametrize(("n_samples", "n_glitches"), [(3000, 1), (3000, 3), (30_000, 30)])
def test_glitches_are_reported_and_excluded(corrupt, n_samples, n_glitches):
    for seed in SEEDS:
        rng, sources, data = draw_mixture(seed, n_samples=n_samples)
        rows = rng.choice(n_samples, n_glitches, replace=False)
        for row in rows:
            corrupt(rng, data, row)
        ica = fit_and_verify(sources, data, np.setdiff1d(np.arange(n_samples), rows))
        assert get_finding_rows(get_finding(ica, "glitches")) == set(rows)


def test_glitch_does_not_hide_an_average_reference():
    for seed in SEEDS:
        _, sources, data = draw_mixture(seed, ["laplace"] * 5, n_channels=6)
        data -= data.mean(axis=1, keepdims=True)
        data[0, 3] = 10_000
        ica = fit_and_verify(sources, data, slice(1, None))
        assert get_finding_kinds(ica) == ["glitches", "average_reference"]


def test_rare_smooth_events_are_not_glitches():
    for seed in SEEDS:
        rng, sources, _ = draw_mixture(seed, n_samples=30_000)
        sources[15_000:15_040, 0] += 200 * np.hanning(40)
        assert fit_and_verify(sources, sources @ rng.normal(size=(6, 6))).findings_ == []


@pytest.mark.parametrize("gap", [range(2900, 3000), range(1000, 1100), range(2000, 3000)], ids=str)
def test_zero_gap_in_a_recording_with_an_offset(gap):
    for seed in SEEDS:
        rng, sources, data = draw_mixture(seed)
        data += rng.uniform(50, 100, 6)
        data[gap] = 0
        ica = fit_and_verify(sources, data, np.setdiff1d(np.arange(len(data)), gap))
        assert get_finding_rows(get_finding(ica, "zero_gaps")) == set(gap)


@pytest.mark.parametrize("n_gaussian", [2, 3])
def test_gaussian_sources_are_flagged(n_gaussian):
    for seed in SEEDS:
        _, sources, data = draw_mixture(
            seed, ["laplace"] * (6 - n_gaussian) + ["gaussian"] * n_gaussian
        )
        ica = unmix.ICA().fit(data)
        flagged = get_finding(ica, "gaussian_components").components
        assert len(flagged) == n_gaussian
        others = np.delete(ica.transform(data), flagged, axis=1)
        assert compute_min_correlation(sources[:, :-n_gaussian], others) > 0.99


@pytest.mark.parametrize("method", ["adaptive", "picard", "picard-o", "fastica", "gradient"])
def test_iteration_limit_returns_model_with_warning(method):
    _, _, data = draw_mixture(0, n_samples=50_000)
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        ica = unmix.ICA(method=method, max_iter=1).fit(data)
    assert not ica.converged_
    assert ica.n_iter_ == 1
    assert ica.gradient_ > 1e-3
    assert ica.history_["n_samples"][-1] == len(data)
    assert_restores(ica, data, 1e-10)


def test_same_components_for_any_seed_thread_count_and_channel_order():
    for seed in SEEDS:
        rng, _, data = draw_mixture(seed, n_samples=20_000)
        first = unmix.ICA(n_threads=1).fit(data)
        threaded = unmix.ICA(n_threads=3).fit(data)
        np.testing.assert_array_equal(threaded.components_, first.components_)
        other = unmix.ICA(random_state=seed + 1).fit_transform(data[:, rng.permutation(6)])
        assert (other * first.transform(data)).mean(axis=0).min() > 0.999


@pytest.mark.parametrize("shape", [(6, 3000), (40, 100), (100, 1500)])
def test_more_channels_than_samples(shape):
    data = np.random.default_rng(0).laplace(size=shape)
    ica = unmix.ICA().fit(data)
    assert ica.n_components_ == shape[0] - 1
    assert "looks_transposed" in get_finding_kinds(ica)
    assert_restores(ica, data, 1e-8)


def test_too_few_samples():
    ica = unmix.ICA().fit(draw_mixture(0, ["laplace"] * 20, n_samples=500)[2])
    assert ica.n_components_ == 20
    assert "about 10 components" in get_finding(ica, "too_few_samples").message


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_missing_values(value):
    _, sources, data = draw_mixture(0, n_samples=30_000)
    data[[17_000, 29_000], [4, 1]] = value
    with pytest.raises(ValueError, match=r"row 17000, channel 4.*skip_missing"):
        unmix.ICA().fit(data)
    ica = unmix.ICA(skip_missing=True).fit(data)
    assert get_finding_rows(get_finding(ica, "missing_values")) == {17_000, 29_000}
    assert compute_min_correlation(sources[:17_000], ica.transform(data)[:17_000]) > 0.99


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (np.full((100, 3), 0.1), "no variation"),
        (np.zeros((100, 3)), "no variation"),
        (np.ones((1, 3)), "1 sample"),
        (np.ones((0, 3)), "0 sample"),
        (np.random.default_rng(0).normal(size=(100, 3)) * 1e200, "rescale"),
    ],
)
def test_invalid_data_is_rejected(data, cause):
    with pytest.raises(ValueError, match=cause):
        unmix.ICA().fit(data)


def test_remove_after_reduction_preserves_residual():
    _, _, data = draw_mixture(0)
    ica = unmix.ICA(n_components=3).fit(data)
    removed = np.outer(ica.transform(data)[:, 1], ica.mixing_[:, 1])
    np.testing.assert_allclose(ica.remove(data, [1]), data - removed, atol=1e-10)


def test_excluded_samples_do_not_affect_fit_but_are_transformed():
    rng, sources, data = draw_mixture(0)
    mask = (np.arange(len(data)) // 100 % 5 == 0) | (rng.random(len(data)) < 0.1)
    data[mask] = 20 * rng.normal(size=(mask.sum(), 6))
    ica = unmix.ICA().fit(data, leave_out=mask)
    np.testing.assert_array_equal(ica.components_, unmix.ICA().fit(data[~mask]).components_)
    assert compute_min_correlation(sources[~mask], ica.transform(data)[~mask]) > 0.99
