"""unmix.mne.fit gives an object on which MNE's own methods work."""

import mne
import numpy as np
import pytest
from matching import compute_min_correlation
from numpy.testing import assert_allclose, assert_array_equal

import unmix

mne.set_log_level("error")

RATE = 100
NAMES = ["Fp1", "Fp2", "F3", "F4", "C3", "C4", "O1", "O2"]


@pytest.fixture
def truth():
    """Seven Laplace sources, the first with blinks on it."""
    sources = np.random.default_rng(0).laplace(size=(60 * RATE, 7))
    sources[:, 0] += 30 * np.exp(-(((np.arange(len(sources)) % 310 - 150) / 10) ** 2))
    return sources


def make_raw(signals, names, types):
    info = mne.create_info(names, RATE, types)
    with info._unlock():
        info["highpass"] = 1.0
    return mne.io.RawArray(signals.T, info)


@pytest.fixture
def raw(truth):
    """Eight EEG channels of rank seven, an EOG channel and a trigger."""
    eeg = truth @ np.random.default_rng(1).normal(size=(7, 8)) + np.arange(8)
    signals = np.column_stack([eeg * 1e-5, truth[:, 0] * 1e-5, np.zeros(len(eeg))])
    raw = make_raw(signals, [*NAMES, "EOG", "STI"], ["eeg"] * 8 + ["eog", "stim"])
    return raw.set_montage("biosemi64")


def fit_expecting_warning(inst, *arguments, **parameters):
    with pytest.warns(unmix.FindingWarning):
        return unmix.mne.fit(inst, *arguments, **parameters)


def compute_source_correlation(truth, ica, raw, rows=slice(None)):
    return compute_min_correlation(truth[rows], ica.get_sources(raw).get_data().T[rows])


def test_standard_mne_workflow(raw, truth, tmp_path):
    before = raw.get_data()
    ica = fit_expecting_warning(raw)
    assert type(ica) is mne.preprocessing.ICA
    assert (ica.ch_names, ica.n_components_) == (NAMES, 7)
    assert_array_equal(raw.get_data(), before)
    assert compute_source_correlation(truth, ica, raw) > 0.99
    assert_allclose(ica.apply(raw.copy()).get_data(), before, atol=1e-15)

    ica.exclude = ica.find_bads_eog(raw, threshold=0.9, measure="correlation")[0]
    assert ica.exclude == [0]
    cleaned = ica.apply(raw.copy()).get_data("eeg")
    assert compute_min_correlation(truth[:, :1], cleaned.T) < 0.1
    assert len(ica.plot_components(show=False).axes) == 7

    ica.save(tmp_path / "test-ica.fif")
    loaded = mne.preprocessing.read_ica(tmp_path / "test-ica.fif")
    assert_allclose(loaded.apply(raw.copy()).get_data("eeg"), cleaned, atol=1e-12)
    assert "7 ICA components" in repr(loaded)


@pytest.mark.parametrize("n_components", [4, 0.95])
def test_reduction_agrees_with_mne(raw, n_components):
    raw.pick(NAMES[:7])
    actual = unmix.mne.fit(raw, n_components, method="picard-o")
    expected = mne.preprocessing.ICA(n_components, method="picard", random_state=0).fit(raw)
    assert vars(actual).keys() == vars(expected).keys()
    assert_allclose(actual.pca_explained_variance_, expected.pca_explained_variance_, rtol=1e-3)
    for arguments in ({"exclude": [0]}, {"exclude": [1], "n_pca_components": 6}):
        cleaned = [ica.apply(raw.copy(), **arguments).get_data() for ica in (actual, expected)]
        assert_allclose(*cleaned, atol=1e-8)


def test_picks_and_bad_channels(raw):
    raw.info["bads"] = ["F3"]
    assert unmix.mne.fit(raw).ch_names == NAMES[:2] + NAMES[3:]
    assert unmix.mne.fit(raw, picks=["Fp1", "C3", "O2"]).ch_names == ["Fp1", "C3", "O2"]


def test_bad_annotations_are_excluded(raw, truth):
    raw[:8, : 10 * RATE] = np.random.default_rng(2).normal(size=(8, 10 * RATE)) * 1e-3
    raw[2, 5] = np.nan
    with pytest.raises(unmix.InputError, match=r"'F3'.*BAD_"):
        unmix.mne.fit(raw)
    raw.set_annotations(mne.Annotations(0, 10, "BAD_movement"))
    ica = fit_expecting_warning(raw)
    assert ica.n_samples_ == 50 * RATE
    assert compute_source_correlation(truth, ica, raw, slice(10 * RATE, None)) > 0.99
    sizes = np.linalg.norm(ica.mixing_matrix_, axis=0)
    assert sizes.argmax() == 0


def test_projectors_lower_the_rank(raw):
    raw.pick(NAMES[:7]).set_eeg_reference(projection=True)
    assert unmix.mne.fit(raw).n_components_ == 7
    assert fit_expecting_warning(raw.apply_proj()).n_components_ == 6


def test_fif_rounding_adds_no_component(raw, tmp_path):
    raw.save(tmp_path / "test_raw.fif")
    loaded = mne.io.read_raw_fif(tmp_path / "test_raw.fif", preload=True).filter(1, None)
    assert fit_expecting_warning(loaded).n_components_ == 7


def test_maxwell_filtering_limits_rank(truth):
    rng = np.random.default_rng(3)
    signals = truth @ rng.normal(size=(7, 9)) + 1e-4 * rng.normal(size=(len(truth), 9))
    raw = make_raw(signals * 1e-12, 9, "mag")
    sss = {"in_order": 2, "components": np.array([1] * 7 + [0])}
    with raw.info._unlock():
        raw.info["proc_history"] = [{"max_info": {"sss_info": sss}}]
    assert unmix.mne.fit(raw).n_components_ == 7


@pytest.mark.filterwarnings("ignore::unmix.FindingWarning")
@pytest.mark.parametrize("eeg_rank", [3, 4])
def test_maxwell_rank_adds_to_the_rank_of_eeg(eeg_rank):
    rng = np.random.default_rng(4)
    sources = rng.laplace(size=(60 * RATE, 7 + eeg_rank))
    meg = sources[:, :7] @ rng.normal(size=(7, 12)) + 1e-3 * rng.normal(size=(len(sources), 12))
    eeg = sources[:, 7:] @ rng.normal(size=(eeg_rank, 4))
    raw = make_raw(np.hstack([meg * 1e-12, eeg * 1e-5]), 16, ["mag"] * 12 + ["eeg"] * 4)
    sss = {"in_order": 2, "components": np.array([1] * 7 + [0])}
    with raw.info._unlock():
        raw.info["proc_history"] = [{"max_info": {"sss_info": sss}}]
    before = raw.get_data()
    ica = unmix.mne.fit(raw)
    assert_array_equal(raw.get_data(), before)
    assert ica.n_components_ == 7 + eeg_rank
    assert compute_source_correlation(sources, ica, raw) > 0.99
    assert_allclose(ica.apply(raw.copy()).get_data(), before, rtol=1e-6, atol=1e-20)


@pytest.mark.parametrize(
    "arguments",
    [
        {"max_iter": "auto", "rng": 3},
        {"rng": np.random.default_rng(0), "n_components": np.int64(6), "max_iter": np.int32(900)},
        {"n_components": np.float64(0.9999), "method": "fastica", "rng": 0},
        {"method": "fastica", "fit_params": {"fun": "exp", "algorithm": "parallel"}, "rng": 0},
        {"method": "infomax", "rng": 0},
        {"method": "infomax", "fit_params": {"extended": True, "l_rate": 0.001}, "rng": 0},
        {"method": "picard", "fit_params": {"ortho": False, "extended": True}, "rng": 0},
        {"method": "picard", "fit_params": {"ortho": True, "tol": 1e-6}, "rng": 0},
    ],
)
def test_arguments_of_mne_give_its_sources_and_a_readable_file(raw, arguments, tmp_path):
    raw.pick(NAMES[:7])
    actual = unmix.mne.fit(raw, **arguments)
    expected = mne.preprocessing.ICA(**arguments).fit(raw)
    assert actual.n_components_ == expected.n_components_
    assert compute_source_correlation(expected.get_sources(raw).get_data().T, actual, raw) > 0.95
    actual.save(tmp_path / "test-ica.fif")
    loaded = mne.preprocessing.read_ica(tmp_path / "test-ica.fif")
    assert loaded.converged_
    assert_allclose(loaded.unmixing_matrix_, actual.unmixing_matrix_)


@pytest.mark.filterwarnings("ignore::unmix.FindingWarning")
def test_automatic_component_count_gives_a_readable_file(raw, tmp_path):
    ica = unmix.mne.fit(raw, "auto")
    ica.save(tmp_path / "test-ica.fif")
    assert mne.preprocessing.read_ica(tmp_path / "test-ica.fif").n_components_ == ica.n_components_


def test_arguments_invalid_in_mne_are_rejected(raw):
    with pytest.raises(ValueError, match="one component"):
        unmix.mne.fit(raw, n_components=1)
    with pytest.raises(TypeError, match="only one of rng"):
        unmix.mne.fit(raw, rng=0, random_state=0)
    with pytest.raises(unmix.OptionError, match="'orthogonal'"):
        unmix.mne.fit(raw, method="picard", fit_params={"orthogonal": True})


@pytest.mark.parametrize("use_covariance", [False, True])
def test_mixed_channel_types(truth, use_covariance):
    scales = [1e-5] * 3 + [1e-13] * 2 + [1e-11] * 2
    signals = truth @ np.random.default_rng(3).normal(size=(7, 7)) * scales
    raw = make_raw(signals, 7, ["eeg"] * 3 + ["mag"] * 2 + ["grad"] * 2)
    ica = unmix.mne.fit(raw, noise_cov=mne.make_ad_hoc_cov(raw.info) if use_covariance else None)
    assert compute_source_correlation(truth, ica, raw) > 0.99
    assert_allclose(ica.apply(raw.copy()).get_data().T / scales, signals / scales, atol=1e-6)


def test_epochs(raw, truth):
    epochs = mne.make_fixed_length_epochs(raw, duration=2, preload=True)
    ica = fit_expecting_warning(epochs, decim=2)
    assert (ica.current_fit, ica.n_samples_) == ("epochs", 30 * RATE)
    assert compute_min_correlation(truth, np.hstack(ica.get_sources(epochs).get_data()).T) > 0.99


def test_average_reference_leaves_63_of_64_components(data_directory):
    paths = sorted((data_directory / "eeg/bci2000").glob("*.edf"))
    runs = [mne.io.read_raw_edf(path, preload=True).filter(1, None) for path in paths]
    assert fit_expecting_warning(mne.concatenate_raws(runs).set_eeg_reference()).n_components_ == 63
