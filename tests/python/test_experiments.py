import numpy as np
import pytest

import unmix


def test_mix_returns_mixing_matrix(sources):
    sources *= [1e-3, 1, 1, 1e3]
    data, mixing = unmix.mix(sources, n_channels=5)
    assert data.shape == (len(sources), 5)
    np.testing.assert_allclose(data, sources @ mixing.T, atol=1e-12 * abs(data).max())
    assert np.linalg.cond(mixing * sources.std(axis=0)) < 30
    assert not np.allclose(unmix.mix(sources, 5, random_state=1).mixing, mixing)


def test_mix_rejects_invalid_input(sources):
    with pytest.raises(unmix.OptionError, match="channels"):
        unmix.mix(sources, 0)
    sources[:, 2] = 1
    with pytest.raises(unmix.InputError, match="channel 2 does not vary"):
        unmix.mix(sources)


def test_demo_writes_its_page(tmp_path):
    errors = unmix.demo(tmp_path / "demo.html")
    assert errors["fastica"] == pytest.approx(0.043, abs=0.001)
    assert "Two Gaussians" in (tmp_path / "demo.html").read_text()
