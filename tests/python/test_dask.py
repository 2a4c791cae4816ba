"""Dask arrays, on a cluster of two worker processes that listens on the loopback address alone."""

import os
import signal

import numpy as np
import pytest

import unmix

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

CHUNKS = ((9000, 0, 1, 63, 7000, 0, 3936), (3, 1))


@pytest.fixture(scope="module")
def cluster_client():
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            silence_logs=50,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def client(cluster_client):
    with cluster_client.as_current():
        yield cluster_client


@pytest.fixture
def X():
    rng = np.random.default_rng(0)
    sources = np.hstack([rng.laplace(size=(20_000, 2)), rng.uniform(-1, 1, size=(20_000, 2))])
    return sources @ rng.normal(size=(4, 4)) + 10


def assert_same_fit(actual, expected):
    assert actual.converged_
    np.testing.assert_allclose(actual.mean_, expected.mean_, rtol=1e-12)
    np.testing.assert_allclose(actual.components_ @ expected.mixing_, np.eye(4), atol=1e-3)


@pytest.mark.parametrize(
    "parameters",
    [{}, {"method": "fastica", "deflation": True}, {"method": "picard-o", "n_runs": 3}],
    ids=str,
)
def test_uneven_and_empty_chunks_match_in_memory_fit(client, X, parameters):
    with distributed.get_task_stream(client) as stream:
        actual = unmix.ICA(**parameters).fit(da.from_array(X, CHUNKS), leave_out=[(50, 9050)])
    assert_same_fit(actual, unmix.ICA(**parameters).fit(X, leave_out=[(50, 9050)]))
    assert actual.n_samples_ == 11_000
    assert any("unmix-pass" in str(task["key"]) for task in stream.data)


def test_chunks_of_unknown_size(client, X):
    data = da.from_array(X.astype(np.float32), (3000, 4))
    included = data[data[:, 0] > 8]
    assert_same_fit(unmix.ICA().fit(included), unmix.ICA().fit(included.compute()))


def test_other_methods_are_lazy(client, X):
    ica, data = unmix.ICA().fit(X), da.from_array(X, CHUNKS)
    lazy = [
        ica.transform(data),
        ica.inverse_transform(data),
        ica.remove(data, [1]),
        ica.score_samples(data),
    ]
    expected_results = [
        ica.transform(X),
        ica.inverse_transform(X),
        ica.remove(X, [1]),
        ica.score_samples(X),
    ]
    assert ica.score(data) == pytest.approx(ica.score(X))
    ica.fit(X[:, :2])
    for actual, expected in zip(lazy, expected_results, strict=True):
        assert isinstance(actual, da.Array)
        assert actual.shape == expected.shape
        np.testing.assert_allclose(actual.compute(), expected, rtol=1e-12, atol=1e-12)


def test_input_error_names_location(client, X):
    fitted = unmix.ICA().fit(X)
    X[9070, 2] = np.nan
    data = da.from_array(X, CHUNKS)
    with pytest.raises(unmix.InputError, match="row 9070, channel 2"):
        unmix.ICA().fit(data)
    with pytest.raises(unmix.InputError, match="chunk 4: row 6, column 2"):
        fitted.transform(data).compute()
    with pytest.raises(ValueError, match="3 features"):
        fitted.transform(data[:, :3])
    with pytest.raises(unmix.InputError, match="samples x channels"):
        unmix.ICA().fit(data[:, 0])
    with pytest.raises(unmix.InputError, match="0 samples"):
        unmix.ICA().fit(data[:0])
    with pytest.raises(unmix.OptionError, match="can't run on a cluster"):
        unmix.ICA(method="fastica", contrast=lambda y: (y**4, 4 * y**3, 12 * y**2)).fit(data[:999])
    with pytest.raises(ZeroDivisionError):
        unmix.ICA().fit(data.map_blocks(lambda chunk: 1 / 0, dtype=float))


def test_fit_recovers_from_worker_failure(client, X):
    processes = client.run(os.getpid)
    killed_workers = []

    def kill_worker(iteration):
        if iteration.n_samples == len(X) and not killed_workers:
            keys_by_worker = client.has_what()
            killed_workers.append(
                next(item for item in keys_by_worker if "unmix-shard" in str(keys_by_worker[item]))
            )
            os.kill(processes[killed_workers[0]], signal.SIGKILL)

    actual = unmix.ICA(method="picard-o", callback=kill_worker).fit(da.from_array(X, CHUNKS))
    assert killed_workers[0] not in client.nthreads()
    assert_same_fit(actual, unmix.ICA(method="picard-o").fit(X))


def test_without_a_client_the_array_is_computed(X):
    ica = unmix.ICA()
    sources = ica.fit_transform(da.from_array(X, CHUNKS))
    np.testing.assert_allclose(sources.compute(), unmix.ICA().fit_transform(X), atol=1e-9)


def test_autocorrelation_and_many_glitches_match_in_memory_fit(client, X):
    X = np.repeat(X[::8], 8, axis=0)
    X[5::40, 2] = -9999
    with pytest.warns(unmix.FindingWarning, match="500 samples with a glitch"):
        actual, expected = (unmix.ICA().fit(data) for data in (da.from_array(X, CHUNKS), X))
    assert_same_fit(actual, expected)
    np.testing.assert_allclose(actual.interference(), expected.interference(), rtol=0.05)
