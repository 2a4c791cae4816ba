"""unmix.ICA: its parameters, results, errors and files."""

import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matching import compute_min_correlation
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import ConvergenceWarning, NotFittedError

import unmix

pytestmark = pytest.mark.filterwarnings("error")


def evaluate_logistic(y):
    score = np.tanh(y / 2)
    return 2 * np.logaddexp(y / 2, -y / 2), score, (1 - score**2) / 2


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"method": "picard", "extended": False},
        {"method": "picard", "densities": "t:5"},
        {
            "method": "picard",
            "densities": ["laplace", "sech", evaluate_logistic, evaluate_logistic],
        },
        {"method": "picard-o", "contrast": evaluate_logistic},
        {"method": "picard-o", "contrast": "gauss", "whitening": "zca", "precision": "float64"},
        {"method": "fastica", "contrast_parameter": 1.5, "deflation": True},
        {"method": "fastica", "stop_rule": "step", "tol": 1e-6, "sign": "positive_skew"},
        {"method": "gradient", "learning_rate": 1.0, "tol": 1e-4},
        {"n_components": np.int64(4), "subsample": np.False_, "n_threads": -1},
        {"random_state": np.random.default_rng(0)},
        {"random_state": None},
    ],
)
def test_separates(parameters, sources, mixture):
    ica = unmix.ICA(**parameters).fit(mixture)
    estimates = ica.transform(mixture)
    assert ica.converged_
    assert ica.findings_ == []
    assert compute_min_correlation(sources, estimates) > 0.99
    assert_allclose(estimates, (mixture - ica.mean_) @ ica.components_.T, atol=1e-10)
    assert_allclose(estimates.std(axis=0), 1, rtol=1e-3)
    assert_allclose(ica.inverse_transform(estimates), mixture, atol=1e-10)


def test_variance_fraction_selects_component_count(sources):
    ica = unmix.ICA(0.9).fit(sources * [10, 10, 1, 1])
    assert ica.n_components_ == 2
    assert 0.9 < ica.explained_variance_ratio_.sum() < 1


def test_start_at_optimum_converges_immediately(mixture):
    first = unmix.ICA(method="picard-o").fit(mixture)
    second = unmix.ICA(method="picard-o", tol=1e-5, start=first.components_).fit(mixture)
    assert second.n_iter_ <= 1 < first.n_iter_


def test_remove_subtracts_only_the_selected_components(mixture):
    ica = unmix.ICA(3).fit(mixture)
    part = ica.transform(mixture)[:, [0, 2]] @ ica.mixing_[:, [0, 2]].T
    assert_allclose(ica.remove(mixture, [0, 2]), mixture - part, atol=1e-10)
    assert_array_equal(ica.remove(mixture, []), mixture)
    for invalid_components in ([3], [True, False, True], [0.5]):
        with pytest.raises(ValueError, match="component"):
            ica.remove(mixture, invalid_components)


def test_score_samples_is_the_log_likelihood(mixture):
    ica = unmix.ICA().fit(mixture)
    columns = zip(ica.densities_, ica.transform(mixture).T, strict=True)
    expected = sum(density.log_density(column) for density, column in columns)
    expected += np.linalg.slogdet(ica.components_)[1]
    assert_allclose(ica.score_samples(mixture), expected, atol=1e-4)
    assert ica.score(mixture) == pytest.approx(expected.mean(), abs=1e-4)


@pytest.mark.parametrize(
    "leave_out",
    [
        (np.arange(3000) < 100) | (np.arange(3000) >= 2500),
        [(2500, 3000), (0, 60), (50, 100)],
        [range(100), slice(-500, None)],
        np.array([[0, 100], [2500, 3000]], dtype=np.int16),
    ],
)
def test_samples_can_be_excluded(leave_out, mixture):
    mixture[:100] = np.nan
    ica = unmix.ICA().fit(mixture, leave_out=leave_out)
    assert ica.n_samples_ == 2400
    assert_allclose(ica.mean_, mixture[100:2500].mean(axis=0))


@pytest.mark.parametrize("leave_out", [[3, 5], np.ones(7, bool), [(0.5, 2.0)], [(0, 9999)]])
def test_invalid_leave_out_is_rejected(leave_out, mixture):
    with pytest.raises(ValueError, match=r"leave.out"):
        unmix.ICA().fit(mixture, leave_out=leave_out)


def test_missing_values_are_rejected_or_skipped(mixture):
    clean = unmix.ICA().fit(mixture)
    mixture[17, 2] = np.nan
    with pytest.raises(unmix.InputError, match=r"row 17.*2.*skip.missing"):
        unmix.ICA().fit(mixture)
    for method in (clean.transform, clean.score_samples, lambda X: clean.remove(X, [1])):
        with pytest.raises(unmix.InputError, match="row 17, column 2"):
            method(mixture)
    with pytest.warns(unmix.FindingWarning):
        ica = unmix.ICA(skip_missing=True).fit(mixture)
    assert np.flatnonzero(np.isnan(ica.transform(mixture)).any(axis=1)).tolist() == [17]
    assert np.isfinite(ica.score(mixture))


def test_findings_are_warnings_and_values(mixture):
    with pytest.warns(unmix.FindingWarning) as caught:
        ica = unmix.ICA().fit(np.column_stack([mixture, np.ones(3000)]))
    (finding,) = ica.findings_
    assert (finding.kind, finding.channels) == ("constant_channels", [4])
    assert [(str(item.message), item.filename) for item in caught] == [(finding.message, __file__)]


def test_iteration_limit_gives_a_warning_and_a_model(mixture):
    with pytest.warns(ConvergenceWarning):
        ica = unmix.ICA(method="picard-o", max_iter=2).fit(mixture)
    assert not ica.converged_
    assert ica.gradient_ == ica.history_["gradient"][-1] > 1e-7


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"method": "infomax"}, "infomax.*picard-o"),
        ({"max_iter": 2.5}, "max_iter.*2.5"),
        ({"n_components": "all"}, "n_components.*all"),
        ({"n_components": 0}, "components"),
        ({"tol": -1}, "tol"),
        ({"random_state": -1}, "random_state"),
        ({"n_threads": 1.5}, "n_threads"),
        ({"start": np.eye(3)}, "start"),
        ({"method": "picard", "densities": 3}, "density"),
        ({"method": "picard", "densities": lambda y: (y, y)}, "three arrays"),
    ],
)
def test_invalid_parameters_are_reported(parameters, message, mixture):
    with pytest.raises(unmix.OptionError, match=message):
        unmix.ICA(**parameters).fit(mixture)


def test_failed_fit_leaves_no_stale_model(mixture):
    ica = unmix.ICA().fit(mixture)
    with pytest.raises(unmix.InputError):
        ica.fit(np.ones((100, 3)))
    with pytest.raises(NotFittedError):
        ica.transform(mixture)


def test_progress_and_callback_follow_the_history(mixture, capsys):
    iterations = []
    ica = unmix.ICA(verbose=True, callback=iterations.append).fit(mixture)
    assert len(iterations) == len(ica.history_) == ica.n_iter_ + 1
    assert iterations[-1].n_samples == 3000
    output = capsys.readouterr().out
    assert output.startswith("\riteration 0")
    assert f"converged in {ica.n_iter_} iterations" in output


@pytest.mark.parametrize("name", ["callback", "contrast"])
def test_exception_in_user_function_propagates(name, mixture):
    with pytest.raises(ZeroDivisionError):
        unmix.ICA(method="fastica", **{name: lambda _: 1 / 0}).fit(mixture)


def test_save_and_load_are_bit_exact(mixture, tmp_path):
    ica = unmix.ICA().fit(mixture)
    ica.save(tmp_path / "model.json")
    loaded = unmix.load(str(tmp_path / "model.json"))
    assert json.loads((tmp_path / "model.json").read_text())["converged"]
    assert_array_equal(loaded.transform(mixture), ica.transform(mixture))
    assert_array_equal(loaded.score_samples(mixture), ica.score_samples(mixture))
    with pytest.raises(unmix.InputError, match=r"absent\.json"):
        unmix.load(tmp_path / "absent.json")
    with pytest.raises(OSError, match=r"model\.json"):
        ica.save(tmp_path / "model.json" / "model.json")


@pytest.mark.parametrize("parameters", [{}, {"method": "picard", "densities": evaluate_logistic}])
def test_pickle_keeps_the_densities(parameters, mixture):
    ica = unmix.ICA(**parameters).fit(mixture)
    restored = pickle.loads(pickle.dumps(ica))
    assert_array_equal(restored.score_samples(mixture), ica.score_samples(mixture))
    density = ica.densities_[0]
    assert_array_equal(copy.deepcopy(density).score(mixture[:, 0]), density.score(mixture[:, 0]))


def test_format_version_1_densities_are_normalised():
    ica = unmix.load(Path(__file__).with_name("cli") / "model_version_1.json")
    grid = np.stack(np.meshgrid(*2 * [np.arange(-40, 40, 0.2)]), axis=-1).reshape(-1, 2)
    table = pd.DataFrame(grid, columns=["left", "right"])
    density = np.exp(ica.score_samples(table)) * 0.2**2
    # The file's splines are still read as densities of unit mass, about the file's mean.
    assert density.sum() == pytest.approx(1, abs=0.01)
    assert density @ grid == pytest.approx([0.963, -1.017], abs=0.05)


@pytest.mark.filterwarnings("ignore::unmix.FindingWarning")
@pytest.mark.parametrize("order", "CF")
def test_remove_and_inverse_transform_with_many_float32_channels(order):
    rng = np.random.default_rng(0)
    data = rng.laplace(size=(1001, 14)) @ rng.normal(size=(14, 203)) + 50
    ica = unmix.ICA(14).fit(data)
    sources = ica.transform(data)
    mixed = ica.inverse_transform(sources.astype("f4", order=order))
    cleaned = ica.remove(data.astype("f4", order=order), [2])
    assert mixed.dtype == cleaned.dtype == np.float32
    np.testing.assert_allclose(mixed, data, atol=1e-4)
    np.testing.assert_allclose(cleaned, data - sources[:, [2]] @ ica.mixing_.T[[2]], atol=1e-4)
