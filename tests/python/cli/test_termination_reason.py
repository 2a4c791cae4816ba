"""The command, the model file and Python name the rule that ended a fit."""

from pathlib import Path

import numpy as np
import pytest
from command import load_model, run_unmix
from known_sources import draw_mixture

import unmix as package


def fit_and_describe(data, *options, status=0):
    np.save("x.npy", data)
    output = run_unmix("fit", "x.npy", "-o", "out", "--no-report", *options, status=status).stdout
    assert package.load("out/model.json").termination_reason_ == load_model()["termination_reason"]
    return load_model()["termination_reason"], output


@pytest.mark.parametrize(
    ("options", "status", "reason", "text"),
    [
        ([], 0, "gradient_tolerance", "below the tolerance 0.1"),
        (["--method", "fastica", "--stop-rule", "step"], 0, "step_tolerance", "stopped changing"),
        (["--max-iter", "1"], 3, "max_iterations", "iteration limit"),
        (["--method", "picard-o", "--tol", "1e-30"], 3, "no_descent", "no step lowers the loss"),
    ],
)
def test_reports_termination_reason(options, status, reason, text):
    actual, output = fit_and_describe(draw_mixture(0)[2], *options, status=status)
    assert actual == reason
    assert text in output


def test_gradient_is_reported_only_if_it_met_the_tolerance():
    reasons = set()
    for seed in range(8):
        reason, output = fit_and_describe(draw_mixture(seed, ["cauchy"] * 6)[2])
        reasons.add(reason)
        assert ("gradient" in output) == (reason == "gradient_tolerance")
        assert (
            reason != "gradient_tolerance" or load_model()["gradient"] < load_model()["tolerance"]
        )
    assert "step_tolerance" in reasons


def test_reason_of_an_older_model_is_unknown():
    older = Path(__file__).with_name("model_version_1.json")
    assert package.load(older).termination_reason_ == "unknown"
