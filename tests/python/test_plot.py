import numpy as np
import pandas as pd
from numpy.testing import assert_array_equal

import unmix


def test_sources_get_a_row_and_a_label_each(mixture):
    ax = unmix.plot.sources(pd.DataFrame(mixture, columns=["a", "$b^$", "c", "d"]), 100)
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "$b^$", "c", "d"]
    for row, line in enumerate(ax.lines):
        assert abs(line.get_ydata() - row).max() < 0.5
        assert line.get_xdata()[-1] == 29.99


def test_long_trace_is_decimated_and_preserves_spike():
    trace = np.zeros(1_000_000)
    trace[123_457] = 1
    (line,) = unmix.plot.sources(trace).lines
    assert len(line.get_xdata()) < 10_000
    assert abs(line.get_xdata()[line.get_ydata().argmin()] - 123_457) < 500


def test_history(mixture):
    ica = unmix.ICA().fit(mixture)
    steps, values = unmix.plot.history(ica).lines[0].get_data()
    assert 0 < steps[0] == ica.n_warm_up_
    assert_array_equal(values, ica.history_["gradient"][steps[0] :])
