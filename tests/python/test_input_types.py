"""Arrays from other libraries, labelled columns and missing values."""

import pickle
import tracemalloc

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import unmix

ESTIMATORS = [unmix.ICA, unmix.FastICA, unmix.Picard]
LABELS = {
    "positions": pd.RangeIndex(4),
    "integers": pd.Index([40, 10, 30, 20]),
    "floats": pd.Index([0.5, 1.5, 2.5, np.nan]),
    "levels": pd.MultiIndex.from_product([["left", "right"], [1, 2]]),
    "dates": pd.date_range("2020-01-01", periods=4),
}


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("dtype", ["f8", "f4", "i2", "i8", "u4"])
def test_arrays_from_mat_and_hdf5_files(estimator, dtype, mixture, tmp_path):
    data = (100 * mixture + 5000).astype(dtype)
    expected = estimator(random_state=0).fit_transform(data)
    scipy.io.savemat(tmp_path / "x.mat", {"x": data})
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["little"], file["big"] = data, data.astype(f">{dtype}")
        for array in (scipy.io.loadmat(tmp_path / "x.mat")["x"], file["little"], file["big"]):
            assert_allclose(estimator(random_state=0).fit_transform(array), expected, atol=1e-3)


def test_array_with_an_explicit_byte_order_is_not_copied(mixture):
    data = np.tile(mixture, (30, 1)).view(np.dtype(float).newbyteorder("<"))
    tracemalloc.start()
    ica = unmix.ICA().fit(data)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ica.converged_
    assert peak_bytes < data.nbytes / 4


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("kind", LABELS)
def test_reordered_columns_are_rejected(estimator, kind, mixture):
    frame = pd.DataFrame(mixture, columns=LABELS[kind])
    ica = pickle.loads(pickle.dumps(estimator().fit(frame)))
    assert_allclose(ica.transform(frame), ica.transform(mixture), atol=1e-12)
    with pytest.raises(unmix.InputError, match="column 1 has the label"):
        ica.transform(frame.iloc[:, [0, 2, 1, 3]])


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
@pytest.mark.parametrize("kind", LABELS)
def test_saved_model_keeps_the_labels(kind, mixture, tmp_path):
    frame = pd.DataFrame(mixture, columns=LABELS[kind])
    unmix.ICA().fit(frame).save(tmp_path / "model.json")
    ica = unmix.load(tmp_path)
    assert ica.remove(frame, [0]).columns.equals(frame.columns)
    with pytest.raises(unmix.InputError, match="column 0 has the label"):
        ica.remove(frame.iloc[:, ::-1], [0])


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_xarray_coordinates_are_labels(mixture):
    array = xr.DataArray(mixture, dims=["time", "channel"], coords={"channel": list("abcd")})
    for ica in (unmix.ICA().fit(array), unmix.ICA().fit(array.to_pandas())):
        cleaned = ica.remove(array, [0])
        assert cleaned.coords.equals(array.coords)
        assert_allclose(cleaned, ica.remove(mixture, [0]), atol=1e-12)
        with pytest.raises(unmix.InputError, match="column 0 has the label b, but a"):
            ica.remove(array.sel(channel=list("bacd")), [0])


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_reordered_sources_are_rejected(estimator, mixture):
    ica = estimator().set_output(transform="pandas")
    sources = ica.fit_transform(mixture)
    assert_allclose(ica.inverse_transform(sources), mixture, atol=1e-8)
    with pytest.raises(unmix.InputError, match="column 0 has the label"):
        ica.inverse_transform(sources.iloc[:, ::-1])


@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_remove_copies_rows_with_missing_values(dtype, order, mixture):
    data = mixture.astype(dtype, order)
    ica = unmix.ICA(skip_missing=True).fit(data)
    expected = ica.remove(data, [1])
    rows = [0, 1500, 2999]
    data[rows, [3, 0, 2]] = np.nan, np.inf, np.nan
    expected[rows] = data[rows]
    assert_array_equal(ica.remove(data, [1]), expected)


def test_float32_input_near_its_minimum_gives_finite_sources(mixture):
    data = (mixture * 1e-39).astype(np.float32)
    sources = unmix.ICA().fit_transform(data)
    np.testing.assert_allclose(sources.std(axis=0), 1, rtol=1e-3)
