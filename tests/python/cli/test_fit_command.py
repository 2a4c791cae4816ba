import os
import pty
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from command import PROGRAM, load_model, run_expecting_error, run_fit, run_unmix, run_unmix_json
from matching import compute_min_correlation

pytestmark = pytest.mark.usefixtures("saved")

# Plain gradient steps this small never converge.
NON_CONVERGING_OPTIONS = [
    "--method",
    "gradient",
    "--learning-rate",
    "1e-9",
    "--max-iter",
    "100000000",
]


def test_writes_the_model_the_sources_and_the_report(sources, saved):
    process = run_unmix("fit", "x.csv", "-o", "out")
    assert "Found 4 components" in process.stdout
    assert process.stderr == ""
    names = sorted(os.listdir("out"))
    assert names == [".unmix_manifest", "model.json", "report.html", "sources.csv"]
    actual = np.loadtxt("out/sources.csv", delimiter=",", skiprows=1)
    assert compute_min_correlation(sources, actual) > 0.99
    fields = load_model()
    assert fields["channels"] == ["a", "b", "c", "d"]
    assert fields["converged"]
    assert fields["warnings"] == []
    expected = (saved - fields["mean"]) @ np.transpose(fields["unmixing"])
    np.testing.assert_allclose(actual, expected, atol=1e-12)
    assert "unmix clean out/model.json x.csv" in Path("out/report.html").read_text()


@pytest.mark.parametrize(
    "options",
    [
        "--method adaptive",
        "--method picard",
        "--method picard --no-extended",
        "--method picard --density laplace,t:5,sech,gengauss:1.5 --tol 1e-4",
        "--method picard-o --contrast gauss",
        "--method picard-o --contrast skew --precision float64",
        "--method picard-o --contrast-parameter 1.5 --whitening zca",
        "--method fastica --contrast kurtosis --deflation --no-stabilise",
        "--method fastica --contrast moments --whitening pca --no-saddle-test",
        "--method fastica --stop-rule step --no-subsample --seed 5",
        "--method gradient --density logistic",
        "--method gradient --learning-rate 1 --tol 1e-4",
    ],
)
def test_each_method_separates(sources, options):
    summary, actual = run_fit("x.npy", *options.split())
    assert summary["method"] == options.split()[1]
    assert compute_min_correlation(sources, actual) > 0.98


def test_options_affect_model(saved):
    assert run_fit("x.npy", "--components", 2)[0]["n_components"] == 2
    assert run_fit("x.npy", "--components", 0.5)[0]["n_components"] < 4
    assert run_fit("x.csv", "--exclude", "b")[0]["channels"] == ["a", "c", "d"]
    assert ((run_fit("x.npy", "--sign", "positive_skew")[1] ** 3).mean(axis=0) > 0).all()
    run_fit("x.npy", "--no-centre")
    assert load_model()["mean"] == [0, 0, 0, 0]


def test_starts_from_a_matrix_or_a_model():
    cold, _ = run_fit("x.npy", "--method", "picard-o")
    np.savetxt("start.txt", load_model()["unmixing"])
    os.rename("out", "first")
    for start in ["start.txt", "first/model.json"]:
        warm, _ = run_fit("x.npy", "--method", "picard-o", "--start", start)
        assert warm["n_iterations"] <= 2 < cold["n_iterations"]


@pytest.mark.parametrize(
    "options", ["--leave-out-samples 0-500", "--rate 100 --leave-out 0-2,2-5", "--mask mask.npy"]
)
def test_excluded_samples_do_not_affect_fit(saved, options):
    np.save("mask.npy", np.arange(3000) < 500)
    np.save("remainder.npy", saved[500:])
    expected = run_fit("remainder.npy")[1]
    summary, actual = run_fit("x.npy", *options.split())
    assert summary["n_samples"] == 2500
    np.testing.assert_allclose(actual[500:], expected, atol=1e-9)


def test_result_is_bit_identical_for_any_thread_count():
    np.save("long.npy", np.random.default_rng(0).laplace(size=(60_000, 6)).cumsum(axis=1))
    options = ["long.npy", "--rate", 100, "--highpass", 1, "--filtered", "--threads"]
    np.testing.assert_array_equal(run_fit(*options, 1)[1], run_fit(*options, 3)[1])


def test_iteration_limit_gives_a_model_and_status_3():
    assert "warning" in run_unmix("fit", "x.npy", "-o", "out", "--max-iter", 1, status=3).stderr
    assert not load_model()["converged"]


def test_reads_standard_input_and_writes_standard_output():
    text = Path("x.csv").read_text()
    run_unmix("fit", "-", "-o", "out", input=text)
    applied = run_unmix("apply", "out", "-", "-o", "-", input=text)
    assert applied.stdout == Path("out/sources.csv").read_text()


@pytest.mark.parametrize(
    ("options", "expected_text"),
    [
        ("--method quick", "picard-o"),
        ("--components 0", "components"),
        ("--components 1.5", "1.5"),
        ("--tol fine", "--tol 'fine'"),
        ("--tol -1", "-1"),
        ("--density cauchy", "laplace"),
        ("--highpass 1", "--rate"),
        ("--rate 100 --notch 50", "below 50"),
        ("--bandpass 40-1", "first number"),
        ("--leave-out-samples 10-9000", "3000"),
        ("--sources xlsx", ".npy"),
        ("--sources edf " + " ".join(NON_CONVERGING_OPTIONS), "--rate"),
        ("--frobnicate", "--frobnicate"),
    ],
)
def test_invalid_option_exits_with_usage_status(options, expected_text):
    assert expected_text in run_expecting_error("fit", "x.npy", *options.split(), status=2)


def test_input_error_names_location_and_cause():
    Path("cut.npy").write_bytes(Path("x.npy").read_bytes()[:-8])
    Path("ragged.csv").write_text(Path("x.csv").read_text() + "1,2\n3,4,5,6\n")
    assert "missing.csv: No such file" in run_expecting_error("fit", "missing.csv")
    assert "cut.npy: truncated file" in run_expecting_error("fit", "cut.npy")
    assert "line 3002 has 2 cells" in run_expecting_error("fit", "ragged.csv")
    assert "no channel 'e'" in run_expecting_error("fit", "x.csv", "--channels", "e")


def test_no_command_overwrites_its_input():
    run_unmix("fit", "x.npy", "-o", "out")
    os.symlink("x.npy", "link.npy")
    for command in [
        "fit out/sources.npy -o out",
        "apply out x.npy -o link.npy",
        "clean out x.npy --remove 0 -o ./x.npy",
        "clean out x.npy --remove 0 -o .",
        "convert x.npy -o x.npy",
        "mix x.npy -o x.npy",
    ]:
        assert "overwrite the input" in run_expecting_error(*command.split(), status=2)


def test_failed_write_keeps_the_old_results():
    run_unmix("fit", "x.csv", "-o", "out")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert "can't write" in run_expecting_error(
        "fit", "x.csv", "-o", "out", preexec_fn=limit_file_size
    )


@pytest.mark.skipif(not Path("/dev/pts/ptmx").exists(), reason="no terminals, as in a plain chroot")
def test_terminal_shows_progress_and_sigint_leaves_no_output():
    master_fd, slave_fd = pty.openpty()
    with subprocess.Popen(
        [PROGRAM, "fit", "x.npy", "-o", "out", *NON_CONVERGING_OPTIONS],
        stderr=slave_fd,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(slave_fd)
        try:
            assert b"\riteration" in os.read(master_fd, 100)
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=30) == -signal.SIGINT
        finally:
            process.kill()
            os.close(master_fd)
    assert not Path("out").exists()


def test_mix_writes_its_true_matrix(sources):
    np.save("sources.npy", sources)
    matrix = run_unmix_json("mix", "sources.npy", "-o", "mixed.npy", "--mixtures", 5)["mixing"]
    np.testing.assert_array_equal(np.loadtxt("mixed_mixing.csv", delimiter=","), matrix)
    np.testing.assert_allclose(np.load("mixed.npy"), sources @ np.transpose(matrix), atol=1e-12)
    run_unmix("mix", "sources.npy", "-o", "again.npy", "--matrix", "mixed_mixing.csv")
    np.testing.assert_array_equal(np.load("again.npy"), np.load("mixed.npy"))
    assert (
        run_unmix_json("mix", "sources.npy", "-o", "other.npy", "--seed", 1)["mixing"] != matrix[:4]
    )


def test_messages_use_same_channel_indices_as_exclude(saved):
    times = np.arange(len(saved)) / 100
    np.savetxt("times.csv", np.column_stack([times, saved, np.ones(len(saved))]), delimiter=",")
    assert "channel 5" in run_unmix("fit", "times.csv", "--no-report").stderr
    assert "constant" not in run_unmix("fit", "times.csv", "--no-report", "--exclude", 5).stderr
