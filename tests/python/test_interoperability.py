"""Interoperability with the host process: arrays, threads, signals and child processes."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import unmix


def fit_components(data):
    return unmix.ICA(method="picard-o", n_threads=2).fit(data).components_


def run_non_converging_fit(data, **parameters):
    """Gradient descent with a learning rate of 1e-9, which does not converge."""
    settings = {"method": "gradient", "learning_rate": 1e-9, "max_iter": 2**30, "subsample": False}
    unmix.ICA(**settings, **parameters).fit(data)


def run_python(code, **environment):
    process = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout.strip()


@pytest.fixture
def counts():
    """Integers that every dtype represents exactly, with enough samples for two threads."""
    rng = np.random.default_rng(0)
    return rng.binomial(1, 0.3, size=(100_000, 6)) @ rng.integers(0, 20, size=(6, 6))


def make_unaligned_view(data):
    records = np.zeros(len(data), dtype=[("flag", "u1"), ("values", "f8", data.shape[1])])
    records["values"] = data
    return records["values"]


def make_read_only(data):
    data = data.astype(float)
    data.flags.writeable = False
    return data


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda data: data.repeat(2, axis=0).repeat(3, axis=1)[::2, ::3],
    "reversed": lambda data: data[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": make_unaligned_view,
    "read-only": make_read_only,
    **{name: lambda data, name=name: data.astype(name) for name in ("f4", "i1", "i2", "u2", "u8")},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_arrays_are_neither_copied_nor_changed(layout, counts):
    data, expected = LAYOUTS[layout](counts), fit_components(counts)
    tracemalloc.start()
    components = fit_components(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data.nbytes / 10
    assert_array_equal(components, expected)
    assert_array_equal(data, counts)


def test_memory_map_is_not_copied(counts, tmp_path):
    np.save(tmp_path / "data.npy", counts.astype(np.int16))
    data, expected = np.load(tmp_path / "data.npy", mmap_mode="r"), fit_components(counts)
    tracemalloc.start()
    assert_array_equal(fit_components(data), expected)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < data.nbytes / 10


@pytest.mark.parametrize("convert", [lambda x: x.astype(">i2"), np.float16, np.ndarray.tolist])
def test_other_types_are_converted(convert, counts):
    assert_array_equal(fit_components(convert(counts[:5000])), fit_components(counts[:5000]))


def test_masked_values_are_missing(mixture):
    data = np.ma.masked_array(mixture)
    data[5, 1] = np.ma.masked
    with pytest.raises(unmix.InputError, match="row 5"):
        unmix.ICA().fit(data)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_results_keep_the_precision(dtype, mixture):
    data = mixture.astype(dtype)
    ica = unmix.ICA().fit(data)
    sources = ica.transform(data)
    assert {sources.dtype, ica.inverse_transform(sources).dtype, ica.remove(data, 0).dtype} == {
        data.dtype
    }


def test_fit_releases_gil_and_stops_on_sigint(counts):
    # The timer's thread can send the signal only if the fit has released the GIL.
    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        run_non_converging_fit(counts)
    signal.signal(signal.SIGINT, previous)


def test_fits_run_in_threads(counts):
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(
            list(pool.map(fit_components, [counts] * 4)), [fit_components(counts)] * 4
        )


def test_fits_run_in_a_process_forked_after_a_fit(counts):
    expected = fit_components(counts)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(fit_components, [counts]).get(timeout=120), expected)


def test_fits_run_under_joblib(counts):
    ica = unmix.ICA(method="picard-o")
    for fitted in joblib.Parallel(n_jobs=2)(joblib.delayed(ica.fit)(counts) for _ in range(2)):
        assert_array_equal(fitted.components_, fit_components(counts))


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_thread_count_follows_the_limits(counts, monkeypatch):
    def count_started_threads(**parameters):
        before, during = set(os.listdir("/proc/self/task")), set()
        record_threads = lambda _: during.update(os.listdir("/proc/self/task"))  # noqa: E731
        unmix.ICA(method="picard-o", callback=record_threads, **parameters).fit(counts)
        return len(during - before)

    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert count_started_threads(n_threads=2) == 1
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        assert count_started_threads() == 0
    finally:
        os.sched_setaffinity(0, cores)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert count_started_threads() == 0


def test_import_does_not_load_numpy_sklearn_or_mne():
    code = "import sys, unmix.__main__; print({'numpy', 'sklearn', 'mne'} & set(sys.modules))"
    assert run_python(code) == "set()"


def test_every_public_name_loads():
    assert all(getattr(unmix, name) for name in dir(unmix))
    assert not hasattr(unmix, "absent")


def test_command_has_the_same_version():
    code = "import sys, unmix.__main__ as command; sys.argv[1:] = ['--version']; command.main()"
    assert unmix.__version__ in run_python(code)
