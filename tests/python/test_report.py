"""The report from Python. cli/test_report_page.py tests the page in a browser."""

import base64
import io
import re
import wave

import numpy as np
import pytest

import unmix


def test_audio_players_contain_sources(mixture, tmp_path):
    ica = unmix.ICA().fit(mixture)
    ica.report(mixture, tmp_path / "report.html", sampling_rate=8000, audio=True)
    page = (tmp_path / "report.html").read_text()
    clips = re.findall(r'src="data:audio/wav;base64,([^"]*)"', page)
    for clip, source in zip(clips, ica.transform(mixture).T, strict=True):
        with wave.open(io.BytesIO(base64.b64decode(clip, validate=True))) as sound:
            assert sound.getframerate() == 8000
            samples = np.frombuffer(sound.readframes(sound.getnframes()), "<i2")
        assert np.corrcoef(samples, source)[0, 1] > 0.99999
    assert "ica.remove(X, [" in page


def test_labels_give_scalp_maps(tmp_path):
    X = np.random.default_rng(0).laplace(size=(2000, 5))
    ica, path = unmix.ICA().fit(X), tmp_path / "report.html"
    ica.report(X, path, channel_names=["EEG Fp1-REF", "Fc5.", "Cz", "T4", "O2"])
    assert path.read_text().count('aria-label="Scalp map"') == 5
    ica.report(X, path)
    assert "Scalp map" not in path.read_text()


def test_invalid_metadata_is_rejected(mixture, tmp_path):
    ica, path = unmix.ICA().fit(mixture), tmp_path / "report.html"
    with pytest.raises(unmix.OptionError, match="a list of 4 names"):
        ica.report(mixture, path, channel_names=["a"])
    with pytest.raises(unmix.OptionError, match="given for audio"):
        ica.report(mixture, path, audio=True)
    assert not path.exists()


def test_excluded_samples_are_not_measured(mixture, tmp_path):
    def get_max_kurtosis(**options):
        ica.report(mixture, tmp_path / "report.html", **options)
        page = (tmp_path / "report.html").read_text()
        return max(map(float, re.findall(r'data-value="([^"]*)">kurtosis', page)))

    mixture[:10] *= 100
    ica = unmix.ICA().fit(mixture, leave_out=[(0, 10)])
    assert get_max_kurtosis(leave_out=[(0, 10)]) < 10 < get_max_kurtosis()
