"""The default method's separation quality, against the results of the best baselines."""

import pytest

from bench import bach_jordan, workloads
from bench.implementations import fit_unmix
from bench.separation import compute_demo_error, compute_mean_amari_error, score_on_eeg


@pytest.mark.parametrize(("shape", "published"), bach_jordan.PUBLISHED_ERRORS.items(), ids=str)
@pytest.mark.filterwarnings("ignore::unmix.FindingWarning")  # Some densities are nearly Gaussian.
def test_amari_error_is_below_kernel_ica(shape, published):
    assert compute_mean_amari_error(fit_unmix, shape, range(1200 // shape[0] ** 2 + 6)) < published


def test_demo_error_is_below_that_of_any_rotation():
    assert compute_demo_error(fit_unmix) < 0.2


def test_information_reduction_on_eeg_exceeds_amica():
    try:
        _, in_sample, held_out = score_on_eeg(fit_unmix, range(3))
    except workloads.MissingDataError as error:
        pytest.skip(str(error))
    assert in_sample > 35.415
    assert held_out > 33.563
