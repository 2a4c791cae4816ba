import numpy as np
import pytest
from scipy import stats

import unmix
from unmix import measures


@pytest.fixture(scope="module")
def sources():
    rng = np.random.default_rng(0)
    signals = np.column_stack([rng.uniform(size=20_000), rng.exponential(size=20_000)])
    return (signals - signals.mean(axis=0)) / signals.std(axis=0)


def test_measures_of_one_signal_agree_with_scipy(sources):
    window = int(len(sources) ** 0.5 / 2)
    entropies = stats.differential_entropy(sources, window_length=window, method="vasicek")
    assert measures.entropy(sources) == pytest.approx(entropies, abs=1e-10)
    assert measures.negentropy(sources) == pytest.approx(stats.norm.entropy() - entropies)
    assert measures.skewness(sources) == pytest.approx(stats.skew(sources))
    assert measures.kurtosis(sources) == pytest.approx(stats.kurtosis(sources))
    by_kurtosis = measures.negentropy(sources, "kurtosis")
    assert by_kurtosis == pytest.approx(stats.kurtosis(sources) ** 2 / 48, rel=1e-4)


def test_vector_gives_a_number():
    assert measures.kurtosis([1, 1, -1, -1]) == -2


def test_measures_of_a_fit(sources):
    mixing = np.array([[1, 1], [0.5, 2]])
    X = sources @ mixing.T
    ica = unmix.ICA().fit(X)
    S = ica.transform(X)
    expected = np.linalg.slogdet(ica.components_)[1] + np.sum(
        measures.entropy(X) - measures.entropy(S)
    )
    assert measures.mutual_information_reduction(ica.components_, X) == pytest.approx(expected)
    assert measures.mutual_information(X) == pytest.approx(expected, abs=0.01)
    assert measures.pairwise_mutual_information(X)[0, 1] > 0.5
    assert measures.pairwise_mutual_information(S)[0, 1] < 0.01
    assert measures.log_likelihood(ica, X) == pytest.approx(
        expected - measures.entropy(X).sum(), abs=0.1
    )
    error = measures.amari_error(ica.components_, mixing)
    assert error < 0.01
    assert measures.amari_error(ica.components_ * [[1], [50]], mixing, X) == pytest.approx(error)


def test_invalid_input_is_reported():
    with pytest.raises(unmix.InputError, match="row 2, channel 0 is nan"):
        measures.entropy([1, 2, np.nan, 4])
    with pytest.raises(unmix.OptionError, match="one of spacing, density"):
        measures.entropy([1, 2, 3, 4], "logcosh")
    with pytest.raises(unmix.InputError, match="two axes"):
        measures.amari_error([1, 2], np.eye(2))


def test_many_channels_on_few_samples_add_no_information():
    rng = np.random.default_rng(0)
    sources = rng.laplace(size=(3000, 60))
    mixing = np.eye(60) + rng.normal(size=(60, 60)) / 15
    data = sources @ mixing.T
    truth = measures.mutual_information_reduction(np.linalg.inv(mixing), data)
    assert measures.mutual_information(sources) < 0.1
    assert 0.9 * truth < measures.mutual_information(data) < 1.02 * truth
    assert measures.mutual_information(sources[:100]) < 0.5
