"""A write that fails is an error, and the old files stay."""

import os
import resource
import stat
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from command import run_expecting_error, run_unmix

pytestmark = pytest.mark.usefixtures("saved")


def redirect_output_to_full_device():
    os.dup2(os.open("/dev/full", os.O_WRONLY), 1)


@pytest.fixture
def _quiet_signals(mixture):
    np.save("quiet.npy", 0.5 * mixture / np.abs(mixture).max())


@pytest.mark.usefixtures("_quiet_signals")
@pytest.mark.parametrize("extension", ["flac", "ogg", "aiff", "wav", "csv", "npy", "edf"])
def test_error_in_the_last_bytes_keeps_the_old_file(extension):
    command = ["convert", "quiet.npy", "--rate", 8000, "-o", f"out.{extension}"]
    run_unmix(*command)
    limit = os.path.getsize(f"out.{extension}") - 1
    limit_size = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (limit, limit))
    assert f"out.{extension}: File too large" in run_expecting_error(
        *command, preexec_fn=limit_size
    )


@pytest.mark.usefixtures("_quiet_signals")
@pytest.mark.parametrize("extension", ["flac", "aiff"])
def test_encoded_audio_in_a_pipe_equals_the_file(extension):
    os.mkfifo(f"pipe.{extension}")
    run_unmix("convert", "quiet.npy", "--rate", 8000, "-o", f"file.{extension}")
    with subprocess.Popen(["cmp", f"pipe.{extension}", f"file.{extension}"]) as reader:
        try:
            run_unmix("convert", "quiet.npy", "--rate", 8000, "-o", f"pipe.{extension}")
            assert reader.wait(timeout=30) == 0
        finally:
            reader.kill()


@pytest.mark.parametrize("break_output", [redirect_output_to_full_device, partial(os.close, 1)])
@pytest.mark.parametrize(
    "command",
    [
        "fit x.npy -o out --no-report --json",
        "fit x.npy -o out --no-report",
        "convert x.npy -o x.csv",
        "convert x.npy -o -",
        "info x.npy --json",
        "--version",
    ],
)
def test_error_on_standard_output_keeps_the_old_files(command, break_output):
    run_unmix("fit", "x.csv", "-o", "out")
    assert "can't write standard output" in run_expecting_error(
        *command.split(), preexec_fn=break_output
    )


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o777])
def test_replaced_file_keeps_its_mode_and_owner(mode):
    path = Path("x.csv")
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(path, *owner)
    path.chmod(mode)
    run_unmix("convert", "x.npy", "-o", path, umask=0o077)
    status = path.stat()
    assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (mode, *owner)
