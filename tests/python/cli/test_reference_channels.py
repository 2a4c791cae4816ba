"""The components that --eog and --ecg suggest."""

import numpy as np
import pytest
from command import run_fit

RATE = 200
TIME = np.arange(90 * RATE) / RATE
EEG_NAMES = ["Fp1", "Fp2", "F3", "F4", "C3", "C4", "O1", "O2"]


def make_pulses(period, width):
    return np.exp(-(((TIME % period - period / 2) / width) ** 2))


def make_eeg(rng, artefacts):
    """Eight channels that mix the artefacts with Laplace sources."""
    background = 5 * rng.laplace(size=(len(TIME), 8 - len(artefacts)))
    return np.column_stack([*artefacts, background]) @ rng.normal(size=(8, 8))


def suggest_sources(eeg, name, reference, *options):
    """The summary of a fit, and the sources that it suggests for the reference."""
    table, header = np.column_stack([eeg, reference]), ",".join([*EEG_NAMES, name])
    np.savetxt("x.csv", table, "%.4f", ",", header=header, comments="")
    summary, sources = run_fit("x.csv", "--rate", RATE, "--filtered", *options)
    (finding,) = (item for item in summary["findings"] if item["kind"][:3] in ("eog", "ecg"))
    return summary, sources[:, finding["components"]]


@pytest.mark.parametrize("exclusion", [[], ["--exclude", "EOG1"]])
@pytest.mark.parametrize(
    ("period", "fault"),
    [(4, "hum"), (40, "hum"), (4, "saturation"), (40, "saturation"), (9, "pop"), (13, "noise")],
)
def test_eog_suggests_the_blink(period, fault, exclusion):
    rng = np.random.default_rng(period)
    blink = 100 * make_pulses(period, 0.08) + rng.normal(size=len(TIME))
    hum = np.sin(2 * np.pi * 50 * TIME) + 0.01 * rng.normal(size=len(TIME))
    eeg = make_eeg(rng, [blink, 20 * hum])
    reference = blink + 2 * rng.laplace(size=len(TIME))
    if fault == "hum":
        reference += 100 * hum
    elif fault == "noise":
        reference += 10 * rng.laplace(size=len(TIME))
    elif fault == "pop":
        reference[40 * RATE : 41 * RATE] += 3000
    else:
        reference[40 * RATE : 43 * RATE] = 3000
    _, suggested = suggest_sources(eeg, "EOG1", reference, "--eog", "EOG1", *exclusion)
    assert suggested.shape[1] == 1
    assert abs(np.corrcoef(suggested[: 35 * RATE, 0], blink[: 35 * RATE])[0, 1]) > 0.8


@pytest.mark.parametrize("name", ["ECG", "chest"])
def test_ecg_suggests_the_heartbeat_in_the_other_channels(name):
    rng = np.random.default_rng(0)
    heartbeat = 30 * make_pulses(0.83, 0.015) + rng.normal(size=len(TIME))
    lead = 1000 * np.roll(make_pulses(0.83, 0.015), 1) + 10 * rng.laplace(size=len(TIME))
    summary, suggested = suggest_sources(make_eeg(rng, [heartbeat]), name, lead, "--ecg", name)
    assert summary["channels"] == EEG_NAMES
    assert suggested.shape[1] == 1
    assert abs(np.corrcoef(suggested[:, 0], heartbeat)[0, 1]) > 0.98
