"""The command's expected results on public recordings."""

import mne
import numpy as np
import scipy.signal
import soundfile
from command import load_model, run_expecting_error, run_fit, run_unmix, run_unmix_json
from matching import compute_min_correlation


def find_beats(source, min_distance):
    return scipy.signal.find_peaks(abs(source), height=2.5, distance=min_distance)[0]


def test_separates_maternal_and_foetal_ecg(data_directory):
    summary, sources = run_fit(data_directory / "ecg/foetal_ecg.dat")
    assert summary["n_channels"] == 8
    gaps = [np.diff(find_beats(source, 60)) for source in sources.T]
    rates = [60 * 250 / gap.mean() for gap in gaps if len(gap) > 9 and gap.std() < gap.mean() / 10]
    assert any(75 < rate < 85 for rate in rates)
    assert any(130 < rate < 140 for rate in rates)


def test_one_component_has_the_annotated_foetal_beats(data_directory):
    path = data_directory / "ecg/adfecgdb/r01.edf"
    _, sources = run_fit(
        path, "--exclude", "Direct_1", "--bandpass", "15-100", "--notch", 50, "--filtered"
    )
    truth = mne.read_annotations(path).onset * 1000

    def compute_f1_score(beats):
        true_positives = (abs(beats - truth[:, None]).min(axis=1) <= 50).sum()
        return 2 * true_positives / (len(beats) + len(truth))

    assert max(compute_f1_score(find_beats(source, 300)) for source in sources.T) > 0.95


def test_recovers_six_clips_from_mixture(data_directory):
    clips = [
        path for path in data_directory.glob("audio/sources/*.wav") if "trumpet" not in path.name
    ]
    length = run_unmix_json("mix", *sorted(clips), "-o", "party.wav")["n_samples"]
    assert run_unmix_json("fit", "party.wav", "-o", "out", "--no-report")["warnings"] == []
    actual = [soundfile.read(f"out/sources/IC{index}.wav")[0] for index in range(6)]
    truth = [soundfile.read(clip, length)[0] for clip in clips]
    assert compute_min_correlation(np.transpose(truth), np.transpose(actual)) > 0.999


def test_blink_is_frontal_and_clean_removes_it(data_directory):
    path = data_directory / "eeg/eeglab/eeglab_data.set"
    summary, _ = run_fit(path, "--eog", "FPz")
    assert summary["filters"]["highpass"] == 1
    blink = summary["findings"][-1]["components"][0]
    assert summary["channels"][np.argmax(abs(np.array(load_model()["mixing"])[:, blink]))] == "FPz"

    assert ".vhdr" in run_expecting_error(
        "clean", "out", path, "--remove", blink, "-o", "y.set", status=2
    )
    run_unmix("clean", "out", path, "--remove", blink, "-o", "y.vhdr")
    old, new = (
        mne.io.read_raw(file, preload=True, verbose="error").filter(1, 10, verbose="error")
        for file in [path, "y.vhdr"]
    )
    assert len(new.annotations) == len(old.annotations)
    blinks = scipy.signal.find_peaks(old.get_data("FPz")[0], height=100e-6, distance=64)[0]
    assert len(blinks) > 10
    before, after = (abs(raw.get_data(["FPz", "Fz"])[:, blinks].mean(axis=1)) for raw in [old, new])
    assert (after < before / 5).all()
