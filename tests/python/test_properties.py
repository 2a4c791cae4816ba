"""Property-based tests. The examples are the same in every run."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import unmix

pytestmark = [
    pytest.mark.filterwarnings("ignore::unmix.FindingWarning"),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
]

seeded = settings(max_examples=60, derandomize=True, database=None, deadline=None)
methods = st.sampled_from(["adaptive", "picard-o", "picard", "fastica", "gradient"])

DRAWS = [
    lambda rng, count: rng.laplace(size=count),
    lambda rng, count: rng.uniform(size=count),
    lambda rng, count: rng.exponential(size=count),
    lambda rng, count: rng.standard_t(4, count),
]


@st.composite
def generate_mixtures(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    kinds = draw(st.lists(st.sampled_from(DRAWS), min_size=2, max_size=6))
    count = draw(st.integers(2000, 5000))
    sources = np.column_stack([kind(rng, count) for kind in kinds])
    return sources @ rng.normal(size=(len(kinds), len(kinds)))


def generate_channel_values(elements, data):
    return arrays(float, data.shape[1], elements=elements, fill=st.nothing())


def assert_close(actual, expected, relative_tolerance):
    """Asserts equality within `relative_tolerance` of each column's maximum magnitude."""
    assert (abs(actual - expected) <= relative_tolerance * abs(expected).max(axis=0)).all()


@seeded
@given(generate_mixtures(), methods, st.data())
def test_sources_are_invariant_to_channel_order_and_offsets(data, method, choices):
    order = choices.draw(st.permutations(range(data.shape[1])))
    offsets = choices.draw(generate_channel_values(st.floats(-1e6, 1e6), data))
    gain = 10 ** choices.draw(st.floats(-20, 20))
    expected = unmix.ICA(method=method).fit_transform(data)
    changed = gain * (data + offsets)[:, order]
    assert_close(unmix.ICA(method=method).fit_transform(changed), expected, 1e-3)


@seeded
@given(generate_mixtures(), methods, st.data())
def test_units_of_the_channels_change_only_order_and_sign(data, method, choices):
    gains = 10 ** choices.draw(generate_channel_values(st.floats(-6, 6), data))
    expected = unmix.ICA(method=method).fit_transform(data)
    sources = unmix.ICA(method=method).fit_transform(data * gains)
    assert_close(sources @ np.round(np.linalg.lstsq(sources, expected)[0]), expected, 1e-3)


@seeded
@given(generate_mixtures(), methods, st.integers(1, 6))
def test_components_and_residual_sum_to_data(data, method, n_components):
    ica = unmix.ICA(min(n_components, data.shape[1]), method).fit(data)
    assert np.array_equal(ica.remove(data, []), data)
    residual = ica.remove(data, range(ica.n_components_)) - ica.mean_
    assert_close(ica.inverse_transform(ica.transform(data)) + residual, data, 1e-9)


@seeded
@given(generate_mixtures(), methods, st.integers(2, 9))
def test_result_is_bit_identical_for_any_thread_count(data, method, n_threads):
    data = np.tile(data, (8, 1))
    single_threaded, multi_threaded = (
        unmix.ICA(method=method, n_threads=n).fit(data) for n in (1, n_threads)
    )
    assert np.array_equal(single_threaded.components_, multi_threaded.components_)


edge_case_values = st.one_of(
    st.floats(allow_nan=False, allow_infinity=False),
    st.floats(-10, 10),
    st.sampled_from([0.0, 1.0, -1.0]),
)
edge_case_tables = st.one_of(
    arrays(float, st.tuples(st.integers(2, 200), st.integers(1, 6)), elements=edge_case_values),
    arrays(st.sampled_from("bHlf?"), array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=30)),
)


@settings(seeded, max_examples=400)
@given(edge_case_tables, methods)
def test_any_table_is_rejected_or_gives_finite_results(data, method):
    try:
        ica = unmix.ICA(method=method, max_iter=200).fit(data)
    except unmix.InputError:
        return
    results = [ica.components_, ica.mixing_, ica.explained_variance_ratio_, ica.negentropy_]
    results += [ica.gradient_, ica.transform(data), ica.score_samples(data)]
    assert all(np.isfinite(result).all() for result in results)
