import json

import numpy as np
import pytest
from lingam_answers import CASES, RECORDED_PATH
from numpy.testing import assert_allclose

import unmix
from bench.graphs import count_wrong_edges, generate_model

pytestmark = pytest.mark.filterwarnings("ignore::unmix.FindingWarning")


@pytest.mark.parametrize("case", CASES)
def test_matches_lingam_package(case):
    recorded = json.loads(RECORDED_PATH.read_text())[case]
    for actual, expected in zip(CASES[case](unmix), recorded, strict=True):
        assert_allclose(actual, expected, atol=1e-6)


def test_direct_handles_500_variables():
    data, truth = generate_model(500, 1000, families=("uniform",))
    estimate = unmix.DirectLiNGAM().fit(data).adjacency_matrix_
    assert np.count_nonzero(estimate * truth) > 0.9 * np.count_nonzero(truth)


@pytest.fixture(scope="module")
def triangle():
    effects = np.array([[0, 0, 0], [2, 0, 0], [0.5, -1, 0]])
    noise = np.random.default_rng(0).uniform(size=(3, 2000))
    return np.linalg.solve(np.eye(3) - effects, noise).T, effects


@pytest.mark.parametrize("estimator", [unmix.DirectLiNGAM, unmix.ICALiNGAM])
def test_bootstrap_statistics(estimator, triangle):
    data, effects = triangle
    result = estimator(random_state=0).bootstrap(data, n_sampling=10)
    assert_allclose(result.get_probabilities(), effects != 0)
    assert result.get_causal_direction_counts(5, 0.8, True) == {
        "from": [0, 1],
        "to": [1, 2],
        "sign": [1, -1],
        "count": [10, 10],
    }
    assert result.get_directed_acyclic_graph_counts() == {
        "dag": [{"from": [0, 0, 1], "to": [1, 2, 2]}],
        "count": [10],
    }
    totals = result.get_total_causal_effects()
    assert (totals["from"], totals["to"]) == ([0, 0, 1], [1, 2, 2])
    assert_allclose(totals["effect"], [2, -1.5, -1], atol=0.1)
    paths = result.get_paths(0, 2)
    by_path = dict(zip(map(tuple, paths["path"]), paths["effect"], strict=True))
    assert by_path == pytest.approx({(0, 2): 0.5, (0, 1, 2): -2}, abs=0.15)
    assert result.get_paths(2, 0)["path"] == []

    refitted = unmix.DirectLiNGAM().fit(data[result.resampled_indices_[3]])
    assert_allclose(refitted.adjacency_matrix_, result.adjacency_matrices_[3])
    assert count_wrong_edges(refitted.adjacency_matrix_, effects) == 0


def test_invalid_arguments_are_reported(triangle):
    data, _ = triangle
    with pytest.raises(ValueError, match="measure is 'other'"):
        unmix.DirectLiNGAM(measure="other").fit(data)
    with pytest.raises(ValueError, match=r"shape of prior knowledge is \(2, 2\)"):
        unmix.DirectLiNGAM(prior_knowledge=np.zeros((2, 2))).fit(data)
    with pytest.raises(ValueError, match="n_sampling is 0"):
        unmix.DirectLiNGAM().bootstrap(data, 0)
    with pytest.raises(ValueError, match="columns are 0 to 2"):
        unmix.DirectLiNGAM().fit(data).estimate_total_effect(data, 0, 3)
    with pytest.warns(UserWarning, match="to_index=0 precedes from_index=2"):
        unmix.DirectLiNGAM().fit(data).estimate_total_effect(data, 2, 0)
