"""Compatibility of the estimators with scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import unmix

ESTIMATORS = [unmix.ICA(), unmix.FastICA()]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
def test_check_estimator(estimator):
    outcomes = estimator_checks.check_estimator(estimator, on_fail=None)
    assert [
        (it["check_name"], it["exception"]) for it in outcomes if it["status"] == "failed"
    ] == []
    assert sum(outcome["status"] == "passed" for outcome in outcomes) > 40


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=str)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
    ],
)
def test_checks_of_feature_names(estimator, check):
    check(type(estimator).__name__, estimator)


def test_grid_search_finds_the_true_density(mixture):
    pipeline = make_pipeline(StandardScaler(), unmix.ICA(method="picard"))
    grid = {"ica__densities": ["gengauss:4", "laplace", "t:30"]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(mixture)
    assert search.best_params_ == {"ica__densities": "laplace"}


def test_data_frames_keep_their_labels(mixture, tmp_path):
    frame = pd.DataFrame(mixture, columns=list("abcd"), index=np.arange(3000) / 10)
    frame["flat"] = 7
    with pytest.warns(unmix.FindingWarning, match="'flat'"):
        ica = unmix.ICA().set_output(transform="pandas").fit(frame)
    sources = ica.transform(frame)
    assert list(sources.columns) == ["ica0", "ica1", "ica2", "ica3"]
    assert sources.index.equals(frame.index)
    assert_allclose(ica.inverse_transform(sources), frame, atol=1e-10)
    pd.testing.assert_frame_equal(ica.remove(frame, []), frame.astype(float))

    ica.save(tmp_path / "model.json")
    with pytest.raises(ValueError, match="same order"):
        unmix.load(tmp_path).transform(frame[frame.columns[::-1]])
