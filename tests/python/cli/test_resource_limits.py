"""Runs under `ulimit`."""

import filecmp
import os
import resource
import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from command import run_unmix


def limit_open_files(count):
    return partial(resource.setrlimit, resource.RLIMIT_NOFILE, (count, count))


@pytest.mark.parametrize(
    ("extension", "row_count", "file_count", "limit"),
    [("csv", 100, 2000, 1024)]
    + [(extension, 10_000, 50, 32) for extension in ("npy", "edf", "wav", "vhdr")],
)
def test_clean_takes_more_files_than_can_be_open(extension, row_count, file_count, limit):
    np.save("values.npy", np.random.default_rng(0).laplace(size=(row_count, 4)))
    run_unmix("convert", "values.npy", "--rate", 100, "-o", f"x.{extension}")
    run_unmix("fit", f"x.{extension}", "-o", "out", "--no-report", "--sources", "none")
    run_unmix("clean", "out", f"x.{extension}", "--remove", 0, "-o", "expected")
    names = [shutil.copy(f"x.{extension}", f"{index}.{extension}") for index in range(file_count)]
    run_unmix(
        "clean", "out", *names, "--remove", 0, "-o", "all", preexec_fn=limit_open_files(limit)
    )
    suffix = "eeg" if extension == "vhdr" else extension
    for index in range(file_count):
        assert filecmp.cmp(f"all/{index}.{suffix}", f"expected/x.{suffix}", shallow=False)


def test_fit_writes_more_audio_sources_than_can_be_open():
    np.save("values.npy", np.random.default_rng(0).laplace(size=(5000, 20)))
    run_unmix("convert", "values.npy", "--rate", 8000, "-o", "x.wav")
    run_unmix("fit", "x.wav", "-o", "expected", "--no-report")
    run_unmix("fit", "x.wav", "-o", "out", "--no-report", preexec_fn=limit_open_files(16))
    names = os.listdir("expected/sources")
    assert len(names) == 20
    assert filecmp.cmpfiles("out/sources", "expected/sources", names, shallow=False)[0] == names


FIT_UNDER_LIMIT = """
import re, resource, sys
import numpy as np
import unmix

data = np.random.default_rng(0).laplace(size=(1_500_000, 8))
unmix.ICA(n_threads=1).fit(data[:5000])
usage = int(re.search(sys.argv[2] + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10
resource.setrlimit(getattr(resource, sys.argv[1]), (usage + (40 << 20),) * 2)
print(unmix.ICA(n_threads=1).fit(data).n_components_)
"""


@pytest.mark.parametrize("limit_and_usage", [("RLIMIT_AS", "VmSize"), ("RLIMIT_DATA", "VmData")])
def test_fit_streams_near_memory_limit(limit_and_usage):
    """The whitened copy takes 48 MB, and 40 MiB are left."""
    command = [sys.executable, "-c", FIT_UNDER_LIMIT, *limit_and_usage]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.stdout == "8\n", result.stderr
