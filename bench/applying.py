"""Times transforming, pickling and saving a fitted model, against NumPy and scikit-learn."""

import pickle
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.decomposition import FastICA

import unmix
from bench.shapes import Table, make_data
from bench.timing import Job, format_comparison, print_table

# Channels, samples, components.
SHAPES = [(3, 200, 3), (21, 3_000, 21), (67, 150_000, 67), (1000, 8_000, 1000), (5000, 3_000, 20)]


def make_jobs(data: Table, n_components: int, path: Path) -> dict[str, tuple[Job, Job | None]]:
    """Maps each step to the unmix job and the baseline job, if any. The fits need not converge."""
    frame, training_data = pd.DataFrame(data).add_prefix("c"), data[: max(200, 2 * n_components)]
    ica = unmix.ICA(n_components, max_iter=2).fit(training_data)
    baseline = FastICA(n_components, max_iter=1).fit(training_data)
    unmixing, mixing, mean = baseline.components_, baseline.mixing_, baseline.mean_
    sources = ica.transform(data)
    ica.save(path)

    def mix_with_numpy() -> object:
        mixed = sources @ mixing.T
        mixed += mean
        return mixed

    return {
        "transform, against NumPy": (
            lambda: ica.transform(data),
            lambda: (data - mean) @ unmixing.T,
        ),
        "inverse_transform, against NumPy": (
            partial(ica.inverse_transform, sources),
            mix_with_numpy,
        ),
        "remove, against NumPy": (
            partial(ica.remove, data, [0]),
            lambda: data - (data - mean) @ unmixing[:1].T @ mixing[:, :1].T,
        ),
        "transform of a DataFrame": (
            partial(ica.transform, frame),
            partial(baseline.transform, frame),
        ),
        "transform of one row": (
            partial(ica.transform, data[:1]),
            partial(baseline.transform, data[:1]),
        ),
        "pickle round trip": (
            partial(round_trip_pickle, ica),
            partial(round_trip_pickle, baseline),
        ),
        "save": (partial(ica.save, path), None),
        "load": (partial(unmix.load, path), None),
    }


def round_trip_pickle(estimator: object) -> object:
    """Pickles and unpickles `estimator`, as joblib and Dask do to send it to a worker."""
    return pickle.loads(pickle.dumps(estimator))


def generate_rows() -> Iterator[list[str]]:
    """One row for each step, with a cell for each shape."""
    with tempfile.TemporaryDirectory() as directory:
        columns = [
            make_jobs(
                make_data(*shape).astype(np.float32), shape[2], Path(directory, f"{shape[0]}.json")
            )
            for shape in SHAPES
        ]
        for name in columns[0]:
            yield [name, *(format_comparison(*column[name]) for column in columns)]


def run_benchmark() -> None:
    """Prints the table."""
    header = ["Step", *("{} x {}, {} components".format(*shape) for shape in SHAPES)]
    print_table("After a fit, on float32", header, generate_rows())
