import csv
import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import unmix
from bench.graphs import (
    CONFIGURATIONS,
    STRONG,
    WEAK,
    count_wrong_edges,
    generate_model,
    generate_outlier_model,
)
from bench.workloads import MissingDataError, get_data_path

pytestmark = pytest.mark.filterwarnings("ignore::unmix.FindingWarning")
ESTIMATORS = [unmix.LiNGAM, unmix.DirectLiNGAM, unmix.ICALiNGAM]


@pytest.fixture
def chain():
    a, b, c, d = np.random.default_rng(0).laplace(size=(4, 2000))
    return pd.DataFrame({"wet": 2 * a + b + 5, "rain": a, "slip": c - 2 * a - b, "noise": d})


def get_edges(model):
    return {(edge.cause, edge.effect) for edge in model.edges_}


def get_finding_kinds(model):
    return [finding.kind for finding in model.findings_]


def test_makes_a_quarter_of_the_errors_of_direct_lingam():
    errors = {STRONG: np.zeros(2), WEAK: np.zeros(2)}
    for cell in CONFIGURATIONS:
        for seed in range(100, 130):
            data, truth = generate_model(*cell, seed)
            models = unmix.LiNGAM().fit(data), unmix.DirectLiNGAM().fit(data)
            errors[cell[2]] += [count_wrong_edges(item.adjacency_matrix_, truth) for item in models]
    assert errors[STRONG][0] <= errors[STRONG][1] / 4
    assert errors[WEAK][0] <= errors[WEAK][1]


@pytest.mark.parametrize("estimator", ESTIMATORS[:2])
def test_change_of_units_converts_the_weights(estimator):
    for seed in range(20):
        data, _ = generate_model(8, 500, seed=seed)
        units = 10 ** np.random.default_rng(seed).uniform(-13, 13, 8) * [1, -1, 1, 1, -1, 1, 1, 1]
        before = estimator().fit(data).adjacency_matrix_
        after = estimator().fit((data + 1000) * units).adjacency_matrix_
        assert_allclose(after, units[:, None] * before / units, rtol=1e-8)


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_gaussian_noise_is_reported(estimator):
    for seed in range(20):
        data, _ = generate_model(6, 3000, seed=seed, families=("normal",))
        with pytest.warns(unmix.FindingWarning, match="directions .* can't be identified"):
            estimator().fit(data)


def test_data_that_fits_the_model_gets_no_finding():
    for seed in range(20):
        model = unmix.LiNGAM().fit(generate_model(10, 3000, seed=seed)[0])
        assert model.findings_ == []
        assert all(edge.identified for edge in model.edges_)


@pytest.mark.parametrize("fault", ["hidden cause", "cycle", "nonlinear"])
def test_dependent_residuals_are_reported(fault):
    for seed in range(10):
        a, b, c, other = np.random.default_rng(seed).uniform(-1, 1, size=(4, 2000))
        pair = {
            "hidden cause": (a + c, b + c),
            "cycle": np.linalg.solve([[1, -0.6], [0.7, 1]], [a, b]),
            "nonlinear": (a, a + a**2 + b),
        }[fault]
        model = unmix.LiNGAM().fit(np.column_stack([*pair, other]))
        assert [set(item) for item in model.dependent_pairs_] == [{0, 1}]
        assert "dependent_residuals" in get_finding_kinds(model)


def test_checks_reject_the_sachs_table():
    try:
        table = pd.read_table(get_data_path("causal/sachs/sachs.2005.continuous.txt"))
    except MissingDataError as error:
        pytest.skip(str(error))
    model = unmix.LiNGAM().fit(table)
    assert len(model.dependent_pairs_) > 40
    assert model.n_samples_ == len(table)


def test_results_are_in_the_units_and_names_of_the_data(chain):
    model = unmix.LiNGAM(n_resamples=50).fit(chain)
    table = pd.DataFrame(model.edges_)
    assert get_edges(model) == {("rain", "wet"), ("wet", "slip")}
    assert_allclose(table.weight, [2, -1], atol=0.05)
    assert all(table.probability == 1)
    assert all((table.low < table.weight) & (table.weight < table.high))
    assert_allclose(table.high - table.low, [0.088, 0.039], rtol=0.4)  # 3.92 standard errors
    assert_allclose(model.total_effects_[2, 1], -2, atol=0.1)
    assert_allclose(model.intercept_, [5, 0, 5, 0], atol=0.15)
    assert pickle.loads(pickle.dumps(model)).to_dot() == model.to_dot()


def test_result_is_bit_identical_for_any_thread_count():
    data, _ = generate_model(15, 300)
    one, three = (unmix.LiNGAM(n_resamples=6, n_threads=count).fit(data) for count in (1, 3))
    assert one.to_json() == three.to_json()


def test_prior_knowledge_by_name(chain):
    assert ("rain", "wet") not in get_edges(unmix.LiNGAM(without_causes=["wet"]).fit(chain))
    assert not unmix.LiNGAM(without_effects="rain").fit(chain).adjacency_matrix_[:, 1].any()
    model = unmix.LiNGAM(required_paths=[("rain", "slip"), ("noise", "rain")]).fit(chain)
    assert get_edges(model) == {("noise", "rain"), ("rain", "wet"), ("wet", "slip")}
    assert get_finding_kinds(model) == ["unsupported_path"]


def test_graph_satisfies_consistent_prior_knowledge():
    for seed in range(40):
        data, _ = generate_model(8, 300, seed=seed)
        other = generate_model(8, 10, seed=seed + 100)[1]
        has_path = np.abs(np.linalg.inv(np.eye(8) - np.abs(other)) - np.eye(8)) > 1e-9
        known = np.random.default_rng(seed).random((8, 8)) < 0.3
        model = unmix.LiNGAM(prior_knowledge=np.where(known, has_path, -1)).fit(data)
        assert_array_equal(model.total_effects_[known] != 0, has_path[known])


@pytest.mark.parametrize(
    ("knowledge", "message"),
    [
        ({"required_paths": [(0, 1), (1, 2), (2, 0)]}, "cycle through columns 'wet', 'rain' and"),
        ({"required_paths": [(0, 1), (1, 2)], "forbidden_paths": [(0, 2)]}, "'wet' to .*'slip'"),
        ({"required_paths": [(0, 1)], "without_causes": [1]}, "'wet' to column 'rain'"),
        ({"without_causes": ["snow"]}, "'snow', which is not a column"),
        ({"without_effects": [4]}, "column 4, but the columns are 0 to 3"),
        ({"required_paths": ("rain", "wet")}, "a pair"),
    ],
)
def test_invalid_prior_knowledge_names_the_columns(chain, knowledge, message):
    with pytest.raises(unmix.OptionError, match=message):
        unmix.LiNGAM(**knowledge).fit(chain)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_invalid_tables_name_the_columns(estimator, chain):
    for table, message in [
        (chain.assign(flat=0.1), "zero variance in column 'flat'"),
        (chain.assign(sum=chain.wet + chain.noise), "'wet', 'noise' and 'sum' are collinear"),
        (chain.assign(rain=chain.rain.mask(chain.index == 7)), "in column 'rain', first at row 7"),
        (chain[:3], "3 complete rows for columns 'wet', 'rain', 'slip' and 'noise'"),
    ]:
        with pytest.raises(unmix.InputError, match=message):
            estimator().fit(table)


def test_missing_rows_can_be_skipped(chain):
    model = unmix.LiNGAM(skip_missing=True).fit(chain.mask(chain.index.to_series() < 3, axis=0))
    assert model.findings_[0].samples == [(0, 3)]
    assert_array_equal(model.adjacency_matrix_, unmix.LiNGAM().fit(chain[3:]).adjacency_matrix_)


def test_binary_and_count_causes():
    for seed in range(10):
        rng = np.random.default_rng(seed)
        treated, visits = rng.integers(2, size=1000), rng.poisson(2, size=1000)
        outcome = 2 * treated + visits + rng.uniform(-1, 1, size=1000)
        model = unmix.LiNGAM().fit(np.column_stack([outcome, treated, visits]))
        assert get_edges(model) == {("x1", "x0"), ("x2", "x0")}


@pytest.mark.parametrize("noise", ["counts", "sparse", "rounded"])
def test_tied_values_give_few_edge_errors_and_false_positives(noise):
    error_count = false_positive_count = 0
    for seed in range(10):
        rng, (data, truth) = np.random.default_rng(seed), generate_model(10, 3000, seed=seed)
        mixing = np.linalg.inv(np.eye(10) - truth).T
        data = {
            "counts": rng.poisson(1, data.shape) @ mixing,
            "sparse": np.where(rng.random(data.shape) < 0.1, rng.normal(size=data.shape), 0)
            @ mixing,
            "rounded": data.round(1),
        }[noise]
        model = unmix.LiNGAM().fit(data)
        error_count += count_wrong_edges(model.adjacency_matrix_, truth)
        false_positive_count += "dependent_residuals" in get_finding_kinds(model)
    assert error_count <= 7  # Of about 135 edges.
    assert false_positive_count <= 2


def test_names_are_escaped(chain, tmp_path):
    chain.columns = ["=1+1", '"];\\N&lt;', "<script>,é", "d"]
    model = unmix.LiNGAM().fit(chain)
    assert json.loads(model.to_json())["variables"] == list(chain.columns)
    rows = list(csv.reader(io.StringIO(model.to_csv())))
    assert [row[:2] for row in rows[1:]] == [['"];\\N&lt;', "'=1+1"], ["'=1+1", "<script>,é"]]
    assert r'v1 [label="\"];\\N&amp;lt;"];' in model.to_dot()
    model.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;,é" in page
    assert "<script>," not in page


@pytest.mark.parametrize("fault", ["Cauchy noise", "glitches"])
def test_outliers_give_few_edge_errors(fault):
    error_count = 0
    for seed in range(200, 210):
        data, truth = generate_outlier_model(15, 1000, fault, seed)
        error_count += count_wrong_edges(unmix.LiNGAM().fit(data).adjacency_matrix_, truth)
    assert error_count <= 6  # Of about 210 edges.


@pytest.mark.parametrize("estimator", ESTIMATORS[:2])
@pytest.mark.parametrize("family", ["uniform", "laplace", "exponential"])
def test_undetermined_direction_is_not_identified(estimator, family):
    for seed in range(30):
        cause, noise = getattr(np.random.default_rng(seed), family)(size=(2, 2000))
        assert unmix.LiNGAM().fit(np.column_stack([cause, cause + noise])).edges_[0].identified
        data = np.column_stack([cause, 1000 * cause + noise])
        with pytest.warns(unmix.FindingWarning, match="reverse fits about as well"):
            estimator().fit(data)
        for weight in (30, 100, 1000):
            model = unmix.LiNGAM().fit(np.column_stack([cause, weight * cause + noise]))
            (edge,) = model.edges_
            assert model.causal_order_ == [0, 1] or not edge.identified
            assert get_finding_kinds(model) == (
                [] if edge.identified else ["undetermined_direction"]
            )


def test_prior_knowledge_determines_a_direction():
    cause, noise = np.random.default_rng(0).uniform(size=(2, 2000))
    model = unmix.LiNGAM(without_causes=[0]).fit(np.column_stack([cause, 1000 * cause + noise]))
    assert [edge.identified for edge in model.edges_] == [True]


@pytest.mark.parametrize("step", [1, 25, 0.37])
@pytest.mark.parametrize("family", ["uniform", "laplace", "exponential"])
def test_five_point_scales_give_the_true_graph(family, step):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        cause, noise = rng.integers(-2, 3, 2000), getattr(rng, family)(size=2000)
        effect = np.clip(np.round(0.5 * cause + 0.7 * (noise - noise.mean()) / noise.std()), -2, 2)
        model = unmix.LiNGAM().fit(step * np.column_stack([effect, cause]))
        assert_array_equal(model.adjacency_matrix_ != 0, [[0, 1], [0, 0]])


@pytest.mark.parametrize("weight", [0.3, 1, 5])
def test_binary_cause_gives_the_true_graph(weight):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        cause, noise = rng.integers(2, size=2000), rng.uniform(-1, 1, (2, 2000))
        mediator = weight * cause + noise[0]
        model = unmix.LiNGAM().fit(np.column_stack([mediator + noise[1], mediator, cause]))
        assert_array_equal(model.adjacency_matrix_ != 0, np.eye(3, k=1))


@pytest.mark.parametrize("weight", [0.8, 1, 2])
def test_two_valued_noise_gives_the_true_graph(weight):
    for seed in range(10):
        cause, noise = np.random.default_rng(seed).integers(2, size=(2, 2000))
        assert get_edges(unmix.LiNGAM().fit(np.c_[weight * cause + noise, cause])) == {("x1", "x0")}


def test_dense_graph_is_found_within_the_work_budget():
    rng = np.random.default_rng(0)
    effects = np.tril(rng.choice([-1, 1], (70, 70)) * rng.uniform(0.15, 0.25, (70, 70)), -1)
    data = rng.laplace(size=(3000, 70)) @ np.linalg.inv(np.eye(70) - effects).T
    one, two = (unmix.LiNGAM(n_threads=count).fit(data).adjacency_matrix_ for count in (1, 2))
    assert_array_equal(one, two)
    assert count_wrong_edges(one, effects) < 0.02 * np.count_nonzero(effects)
