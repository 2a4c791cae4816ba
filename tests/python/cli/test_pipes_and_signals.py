"""Runs that block on a pipe: a signal ends them, and an input can be truncated meanwhile."""

import os
import select
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from command import PROGRAM, run_unmix

pytestmark = pytest.mark.usefixtures("saved")
TIMEOUT = 30


@contextmanager
def start_unmix(command, **options):
    with subprocess.Popen(
        [PROGRAM, *command.split()],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **{"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, **options},
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until_blocked(process):
    """Returns when the process has installed its signal handlers and its main thread sleeps."""
    deadline = time.monotonic() + TIMEOUT
    while time.monotonic() < deadline:
        assert process.poll() is None
        lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
        status = dict(line.split(":", 1) for line in lines)
        if "sleeping" in status["State"] and int(status["SigCgt"], 16) >> (signal.SIGTERM - 1) & 1:
            return
        time.sleep(0.01)
    pytest.fail("the process did not block")


def assert_signal_stops(command, signal_number=signal.SIGTERM, **options):
    paths = set(Path().rglob("*"))
    with start_unmix(command, **options) as process:
        wait_until_blocked(process)
        process.send_signal(signal_number)
        assert process.wait(TIMEOUT) == -signal_number
    assert set(Path().rglob("*")) == paths


@pytest.fixture
def full_pipe():
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with suppress(BlockingIOError):
        while True:
            os.write(writer, bytes(select.PIPE_BUF))
    os.set_blocking(writer, True)
    yield writer
    os.close(reader)
    os.close(writer)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("thread_count", [1, 4])
def test_signal_ends_a_blocked_write_of_data(signal_number, thread_count):
    np.save("long.npy", np.random.default_rng(0).normal(size=(200_000, 4)))
    command = f"convert long.npy -o - --threads {thread_count}"
    assert_signal_stops(command, signal_number, stdout=subprocess.PIPE)


@pytest.mark.parametrize("command", ["info x.npy", "fit x.npy -o out --json"])
def test_signal_ends_a_blocked_write_of_messages(command, full_pipe):
    assert_signal_stops(command, stdout=full_pipe, stderr=full_pipe)


@pytest.mark.parametrize(
    "command",
    [
        "convert x.npy -o fifo.csv",
        "convert fifo.csv -o y.npy",
        "apply fifo.csv x.npy -o y.npy",
        "fit x.npy --start fifo.csv",
    ],
)
def test_signal_ends_the_wait_for_the_other_end_of_a_fifo(command):
    os.mkfifo("fifo.csv")
    assert_signal_stops(command)


@pytest.mark.parametrize("row_count", [500, 20_000])
@pytest.mark.parametrize("extension", ["npy", "csv", "edf", "wav", "mat"])
def test_input_truncated_during_a_run_is_an_error(extension, row_count):
    values = np.random.default_rng(0).laplace(size=(row_count, 4))
    np.save("values.npy", values)
    name = f"input.{extension}"
    if extension == "mat":
        scipy.io.savemat(name, {"x": values})
    else:
        run_unmix("convert", "values.npy", "--rate", 100, "-o", name)
    # The run opens its input, and then waits for a reader of the report.
    os.mkdir("out")
    os.mkfifo("out/report.html")
    with start_unmix(f"fit {name} -o out --threads 1") as process:
        wait_until_blocked(process)
        os.truncate(name, 100)
        with subprocess.Popen(["cat", "out/report.html"], stdout=subprocess.DEVNULL) as reader:
            try:
                assert process.wait(TIMEOUT) == 1
            finally:
                reader.kill()
        assert f"{name} was truncated" in process.stderr.read().decode()
    assert os.listdir("out") == ["report.html"]
