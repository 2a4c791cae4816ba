"""The column labels of a DataFrame or an xarray. scikit-learn checks only those that are text."""

from collections.abc import Sequence
from typing import Any

from unmix import _core
from unmix._arrays import AnyArray


def get_column_labels(data: Any) -> list[str] | None:
    """The labels of any type as text, or None if the columns have none."""
    if _is_data_array(data):
        index = data.indexes.get(data.dims[1])
    else:
        index = getattr(data, "columns", None)
    return None if index is None else [str(label) for label in index]


def is_default_index(labels: Sequence[str]) -> bool:
    """Whether `labels` are 0, 1, 2 and so on, which pandas assigns to unlabelled columns."""
    return all(label == str(position) for position, label in enumerate(labels))


def check_column_labels(actual: Sequence[str], expected: Sequence[str]) -> None:
    """Raises `InputError` if the labels contradict each other. Empty `expected` means positions."""
    expected = expected or [str(position) for position in range(len(actual))]
    if sorted(actual) != sorted(expected) and (
        is_default_index(actual) or is_default_index(expected)
    ):
        return
    for position, (label, expected_label) in enumerate(zip(actual, expected, strict=False)):
        if label != expected_label:
            raise _core.InputError(
                f"column {position} has the label {label}, but {expected_label} is expected "
                "there; select the columns in the fitted order, or pass an array without labels"
            )


def copy_labels(original: Any, values: AnyArray) -> Any:
    """`values` as a DataFrame or an xarray with the labels of `original`, if that is one."""
    if _is_data_array(original):
        return original.copy(deep=False, data=values)
    if hasattr(original, "iloc"):
        return type(original)(values, index=original.index, columns=original.columns)
    return values


def _is_data_array(data: object) -> bool:
    return hasattr(data, "dims") and hasattr(data, "indexes")
