import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import unmix
from bench.stability import (
    compute_correlations,
    compute_interference_ratios,
    compute_stability_indices,
    count_recovered,
    estimate_component_count,
    generate_mixture,
    generate_noisy_mixture,
    load_gene_tables,
)
from bench.workloads import MissingDataError

pytestmark = pytest.mark.filterwarnings("ignore::unmix.FindingWarning")


@pytest.mark.parametrize("method", ["adaptive", "picard-o"])
def test_non_gaussian_sources_are_stable_and_gaussian_ones_are_not(method):
    for seed in range(20):
        non_gaussian, gaussian = compute_stability_indices(method, seed)
        assert non_gaussian.min() > 0.95
        assert gaussian.max() < non_gaussian.min() - 0.03
        assert gaussian.mean() < 0.85


@pytest.mark.parametrize("resample", ["blocks", "rows", "none"])
def test_components_are_refined_from_the_central_ones(resample):
    sources, data = generate_mixture(0)
    ica = unmix.ICA(n_runs=10, resample=resample).fit(data)
    similarity = compute_correlations(sources[:, :4], ica.transform(data))
    non_gaussian = similarity.argmax(axis=1)
    assert ica.converged_
    assert similarity.max(axis=1).min() > 0.99
    assert np.diag(ica.central_components_ @ ica.mixing_)[non_gaussian].min() > 0.99
    assert ica.stability_[non_gaussian].min() > (0.98 if resample == "none" else 0.95)


def test_result_depends_on_seed_but_not_on_thread_count():
    data = generate_mixture(0, 1000)[1]
    one, three, other = (
        unmix.ICA(n_runs=7, n_threads=count, random_state=seed).fit(data)
        for count, seed in [(1, 0), (3, 0), (1, 1)]
    )
    assert_array_equal(one.components_, three.components_)
    assert_array_equal(one.stability_, three.stability_)
    assert (one.stability_ != other.stability_).any()


def test_stability_and_sweep_round_trip_through_model_file(tmp_path):
    ica = unmix.ICA(6, "picard-o", n_runs=10, sweep=[3, 6, 12, 99, 100]).fit(
        generate_noisy_mixture(6, 0)
    )
    assert ica.sweep_["n_components"].tolist() == [3, 6, 12, 18]
    assert ica.sweep_["n_stable"][1] == 6
    assert ica.sweep_["n_stable"][-1] < 10
    ica.save(tmp_path / "model.json")
    loaded = unmix.load(tmp_path / "model.json")
    assert_array_equal(loaded.stability_, ica.stability_)
    assert_array_equal(loaded.sweep_, ica.sweep_)


def test_runs_work_with_a_contrast_in_python():
    contrast = lambda y: (y**4 / 4, y**3, 3 * y**2)  # noqa: E731
    data = np.random.default_rng(0).uniform(size=(2000, 3))
    assert unmix.ICA(method="fastica", contrast=contrast, n_runs=4).fit(data).stability_.min() > 0.9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_runs": 0}, "n_runs is 0"),
        ({"n_runs": 10**6}, "n_runs is 1000000"),
        ({"n_runs": 5, "start": np.eye(7)}, "their own initial matrices"),
        ({"sweep": [3, 0]}, "sweep"),
        ({"n_components": "many"}, "n_components"),
    ],
)
def test_invalid_options_are_reported(arguments, message):
    with pytest.raises(unmix.OptionError, match=message):
        unmix.ICA(**arguments).fit(generate_mixture(0, 100)[1])


@pytest.mark.parametrize("n_sources", [5, 10, 20, 30])
def test_auto_finds_the_number_of_sources(n_sources):
    for seed in range(5):
        data = generate_noisy_mixture(n_sources, seed)
        assert abs(estimate_component_count(data) - n_sources) <= 1
        assert (
            abs(estimate_component_count(data - data.mean(axis=1, keepdims=True)) - n_sources) <= 1
        )


def test_auto_handles_units_noiseless_data_and_few_samples():
    rng = np.random.default_rng(0)
    sources = rng.laplace(size=(3000, 6))
    assert (
        estimate_component_count(generate_noisy_mixture(6, 0) * 10 ** rng.uniform(-4, 4, 18)) == 6
    )
    assert (
        estimate_component_count(np.column_stack([generate_noisy_mixture(6, 0), np.ones(3000)]))
        == 6
    )
    assert estimate_component_count(sources @ rng.normal(size=(6, 6))) == 6
    assert estimate_component_count(sources @ rng.normal(size=(6, 18))) == 6
    assert (
        estimate_component_count(
            sources[:80] @ rng.normal(size=(6, 200)) + rng.normal(size=(80, 200))
        )
        == 6
    )


def test_auto_keeps_sources_despite_noisy_channel():
    rng = np.random.default_rng(0)
    sources = rng.laplace(size=(3000, 5))
    data = sources @ rng.normal(size=(5, 15)) + rng.normal(size=(3000, 15)) * ([30] + [0.1] * 14)
    actual = unmix.ICA("auto").fit_transform(data)
    assert actual.shape[1] == 5
    assert compute_correlations(sources, actual).max(axis=1).min() > 0.99


def test_interference_is_within_a_factor_of_two_of_that_measured():
    ratios = compute_interference_ratios()
    assert ratios.min() > 0.5
    assert ratios.max() < 2


def test_other_methods_learn_the_densities_from_the_data():
    _, data = generate_mixture(0)
    ica = unmix.ICA(method="picard-o").fit(data)
    with pytest.raises(unmix.OptionError, match="needs the data"):
        ica.interference()
    totals = ica.interference(data).sum(axis=1)
    assert sorted(np.argsort(totals)[-3:]) == ica.gaussian_components_
    assert np.sort(totals)[3] < 0.003


def test_matching_split_halves():
    sources, data = generate_mixture(1, 20000)
    table = pd.DataFrame(data, columns=list("abcdefg"))
    first = unmix.ICA().fit(table[:10000])
    second = unmix.ICA(canonical=False).fit(table[10000:][list("gfedcba")])
    first_sources, other = first.transform(table), second.transform(table[list("gfedcba")])
    for by in ("sources", "patterns"):
        matches = unmix.match(first, second, by)
        for non_gaussian in compute_correlations(sources[:, :4], first_sources).argmax(axis=1):
            _, matched_index, source_correlation, pattern_correlation = matches[non_gaussian]
            truth = np.corrcoef(first_sources[:, non_gaussian], other[:, matched_index])[0, 1]
            assert abs(truth) > 0.99
            assert_allclose([source_correlation, pattern_correlation], truth, atol=0.02)

    assert len(unmix.match(first, unmix.ICA(3).fit(table))) == 3
    with pytest.raises(unmix.InputError, match="channel 'a' of the first model"):
        unmix.match(first, unmix.ICA().fit(table.rename(columns={"a": "z"})))


def test_recovers_published_gene_modules():
    try:
        expression, published = load_gene_tables()
    except MissingDataError as error:
        pytest.skip(str(error))
    for n_runs in (1, 20):
        sources = unmix.ICA(60, "picard-o", n_runs=n_runs).fit_transform(expression)
        assert count_recovered(published, sources) >= 26
