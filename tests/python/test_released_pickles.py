"""Pickles of release 0.2.0 load and give the same results.

To write released_pickles.pickle, run this file as a script with that release on PYTHONPATH.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import unmix

PICKLE_PATH = Path(__file__).with_name("released_pickles.pickle")
TRANSFORMER_NAMES = ["ICA", "FastICA", "Picard"]
CAUSAL_ESTIMATOR_NAMES = ["LiNGAM", "DirectLiNGAM", "ICALiNGAM"]


def write_pickle():
    data = np.random.default_rng(0).uniform(size=(500, 2)) @ [[1, 2], [0, 1]]
    objects = {"data": data}
    for name in TRANSFORMER_NAMES:
        estimator = getattr(unmix, name)(random_state=0).fit(data)
        objects[name] = estimator, estimator.transform(data[:5])
    for name in CAUSAL_ESTIMATOR_NAMES:
        estimator = getattr(unmix, name)(random_state=0).fit(data)
        objects[name] = estimator, estimator.adjacency_matrix_.copy()
    objects["bootstrap"] = unmix.DirectLiNGAM(random_state=0).bootstrap(data, 1)
    objects["finding"] = unmix.Finding("glitches", "text", [0], [], [(1, 2)])
    objects["match"] = unmix.match(objects["ICA"][0], objects["ICA"][0])[0]
    objects["mixture"] = unmix.mix(data[:5])
    PICKLE_PATH.write_bytes(pickle.dumps(objects, protocol=4))


@pytest.fixture
def objects():
    return pickle.loads(PICKLE_PATH.read_bytes())


@pytest.mark.parametrize("name", TRANSFORMER_NAMES)
def test_unpickled_transformer_gives_same_sources(name, objects):
    estimator, expected = objects[name]
    data = objects["data"][:5]
    assert type(estimator) is getattr(unmix, name)
    assert_allclose(estimator.transform(data), expected, atol=1e-10)
    assert_allclose(estimator.inverse_transform(expected), data, atol=1e-10)


@pytest.mark.parametrize("name", CAUSAL_ESTIMATOR_NAMES)
def test_unpickled_causal_estimator_has_same_graph_and_refits(name, objects):
    estimator, expected = objects[name]
    assert_array_equal(estimator.adjacency_matrix_, expected)
    assert_allclose(estimator.fit(objects["data"]).adjacency_matrix_, expected, atol=1e-6)


def test_unpickled_results_keep_their_fields(objects):
    assert "->" in objects["LiNGAM"][0].to_dot()
    assert_array_equal(objects["bootstrap"].get_probabilities(), [[0, 0], [1, 0]])
    assert objects["finding"].samples == [(1, 2)]
    assert objects["match"].source_correlation == pytest.approx(1)
    assert objects["mixture"].mixing.shape == (2, 2)


if __name__ == "__main__":
    write_pickle()
