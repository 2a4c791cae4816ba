"""Data that is larger than the memory allowed."""

import filecmp
import os
import resource

import numpy as np
import pytest
import scipy.io
from command import load_model, run_expecting_error, run_unmix

import unmix as package

MODEL_ONLY_OPTIONS = ["--sources", "none", "--no-report"]


def make_limit_options(kind, n_bytes):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (n_bytes, n_bytes))}


@pytest.fixture
def long_mixture(tmp_path):
    """Its whitened copy takes 1.6 MB."""
    rng = np.random.default_rng(0)
    values = rng.laplace(size=(100_000, 4)) @ rng.normal(size=(4, 4))
    np.save("x.npy", values)
    (tmp_path / "scratch").mkdir()
    return values


def test_streamed_fit_is_bit_identical_to_in_memory_fit(long_mixture, monkeypatch):
    monkeypatch.setenv("TMPDIR", "scratch")
    run_unmix("fit", "x.npy", "-o", "in_memory", *MODEL_ONLY_OPTIONS)
    run_unmix("fit", "x.npy", "-o", "out", "--memory", "1M", *MODEL_ONLY_OPTIONS)
    assert load_model()["unmixing"] == load_model("in_memory")["unmixing"]
    np.testing.assert_array_equal(
        package.ICA(memory="1M", n_runs=2).fit(long_mixture).components_,
        package.ICA(n_runs=2).fit(long_mixture).components_,
    )
    assert os.listdir("scratch") == []


def test_scratch_file_write_failure_is_reported(long_mixture, monkeypatch):
    monkeypatch.setenv("TMPDIR", "scratch")
    message = run_expecting_error(
        "fit", "x.npy", "--memory", "1M", **make_limit_options(resource.RLIMIT_FSIZE, 10**6)
    )
    assert "can't store a scratch file of 2 MB in scratch" in message
    monkeypatch.setenv("TMPDIR", "missing")
    with pytest.raises(OSError, match="scratch file of 2 MB in missing"):
        package.ICA(memory=2**20).fit(long_mixture)


def test_invalid_memory_size_and_device_are_rejected(long_mixture):
    assert "512M or 4G" in run_expecting_error("fit", "x.npy", "--memory", "256", status=2)
    assert "512M or 4G" in run_expecting_error("fit", "x.npy", "--memory", "lots", status=2)
    assert "cpu, cuda" in run_expecting_error("fit", "x.npy", "--device", "gpu", status=2)


@pytest.mark.parametrize("name", ["c.npy", "f.npy", "half.npy", "x.edf", "x.vhdr", "x.wav"])
def test_large_file_is_read_and_cleaned_in_little_memory(name):
    """A file is read in chunks, so its size does not count against the memory limit."""
    rng = np.random.default_rng(0)
    n_samples = 4_300_000 if name in ("x.edf", "half.npy") else 2_150_000
    values = np.resize(rng.integers(-999, 999, (10_007, 8)).astype(np.float32), (n_samples, 8))
    np.save("head.npy", values[:5000])
    run_unmix("fit", "head.npy", "-o", "out", *MODEL_ONLY_OPTIONS)
    np.save("c.npy", values)
    if name == "f.npy":
        np.save(name, np.asfortranarray(values))
    elif name == "half.npy":
        np.save(name, values.astype(">f2"))
    elif name != "c.npy":
        run_unmix("convert", "c.npy", "--rate", 1000, "-o", name)
    assert os.path.getsize(name.replace(".vhdr", ".eeg")) > 2**26

    limit = make_limit_options(resource.RLIMIT_DATA, 2**25)
    run_unmix(
        "clean", "out", name, "--remove", "none", "--threads", 1, "-o", f"copy-{name}", **limit
    )
    run_unmix("convert", f"copy-{name}", "--threads", 1, "-o", "read.npy", **limit)
    np.testing.assert_allclose(np.load("read.npy")[::997], values[::997], atol=0.04)
    assert name not in ("x.edf", "x.wav") or filecmp.cmp(name, f"copy-{name}", shallow=False)
    for file in filter(os.path.isfile, os.listdir()):
        os.remove(file)


@pytest.mark.parametrize("name", ["x.mat", "inline.set", "separate.set"])
def test_large_matlab_array_is_read_in_little_memory(name):
    values = np.resize(np.arange(10_007, dtype=np.float32) ** 2 % 997, (2_150_000, 8))
    header = {"nbchan": 8, "pnts": len(values), "trials": 1, "srate": 1000}
    if name == "x.mat":
        scipy.io.savemat(name, {"x": values})
    elif name == "inline.set":
        scipy.io.savemat(name, header | {"data": values.T})
    else:
        scipy.io.savemat(name, header | {"data": "separate.fdt"})
        values.tofile("separate.fdt")
    limit = make_limit_options(resource.RLIMIT_DATA, 2**25)
    run_unmix("convert", name, "--threads", 1, "-o", "read.npy", **limit)
    np.testing.assert_array_equal(np.load("read.npy", mmap_mode="r")[::997], values[::997])
    for file in os.listdir():
        os.remove(file)
