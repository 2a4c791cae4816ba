"""The estimators' base: scikit-learn's conventions, without its passes over the data."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import validate_data

from unmix._arrays import AnyArray, convert_to_array, is_readable
from unmix._labels import check_column_labels, get_column_labels, is_default_index


def convert_to_table(data: ArrayLike, min_samples: int = 1) -> AnyArray:
    """The data as a 2-D array of numbers, with scikit-learn's messages for anything else."""
    # check_array looks at each column of a DataFrame, which takes longer than a transform.
    values: Any = np.asarray(data) if hasattr(data, "iloc") else data
    if is_readable(values) and len(values) >= min_samples:
        return np.asarray(values)
    if np.ma.is_masked(data):
        data = convert_to_array(data)
    return convert_to_array(
        check_array(data, ensure_all_finite=False, ensure_min_samples=min_samples)
    )


def check_input(estimator: Any, data: ArrayLike, *, reset: bool) -> AnyArray:
    """Converts `data` to a table. Records its features if `reset`, and otherwise checks them."""
    table = convert_to_table(data, min_samples=2 if reset else 1)
    labels = None if table is data else get_column_labels(data)
    if reset:
        vars(estimator).pop("_column_labels", None)
    # validate_data alone would take a third of the time of a small fit.
    is_plain = table is data and not hasattr(estimator, "feature_names_in_")
    if is_plain and reset:
        estimator.n_features_in_ = table.shape[1]
    elif not is_plain or table.shape[1] != getattr(estimator, "n_features_in_", None):
        named = data if hasattr(data, "columns") else table
        validate_data(estimator, named, reset=reset, skip_check_array=True)
    if labels is not None and not reset:
        check_column_labels(labels, get_fitted_labels(estimator))
    elif labels is not None and not is_default_index(labels) and not get_fitted_labels(estimator):
        estimator._column_labels = labels
    return table


def get_fitted_labels(estimator: Any) -> list[str]:
    """The labels of the fitted columns as text. Empty if they had none."""
    # A loaded model, or a pickle of 0.2.0, has at most `feature_names_in_`.
    return list(getattr(estimator, "feature_names_in_", getattr(estimator, "_column_labels", ())))


def check_sources(estimator: Any, sources: ArrayLike) -> AnyArray:
    """Converts `sources` to a table, and rejects labelled columns in the wrong order."""
    table = convert_to_table(sources)
    if table is not sources and (labels := get_column_labels(sources)) is not None:
        names = list(estimator.get_feature_names_out())
        check_column_labels(labels, names if sorted(labels) == sorted(names) else ())
    return table


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The base of the estimators that have `components_`."""

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
