"""The diagnostics of a fit, as values and as warnings."""

import warnings
from collections.abc import Iterable
from typing import NamedTuple

from unmix import _core


class Finding(NamedTuple):
    """A diagnostic about the data or the fit. Clean data produces none.

    `channels`, `components` and `samples` are those that it concerns, if any. Each item of
    `samples` is a pair (begin, end), with the end excluded.
    """

    kind: str
    message: str
    channels: list[int]
    components: list[int]
    samples: list[tuple[int, int]]


class FindingWarning(UserWarning):
    """The warning for every finding but a failure to converge, which is a ConvergenceWarning."""


def convert_findings(findings: Iterable[_core.Finding]) -> list[Finding]:
    """The library's findings as plain values."""
    return [
        Finding(*(getattr(finding, field) for field in Finding._fields)) for finding in findings
    ]


def emit_warnings(findings: Iterable[_core.Finding | Finding], stacklevel: int = 2) -> None:
    """Issues one warning per finding. `stacklevel` is relative to the caller."""
    for finding in findings:
        category: type[Warning] = FindingWarning
        if finding.kind == "not_converged":
            from sklearn.exceptions import ConvergenceWarning

            category = ConvergenceWarning
        warnings.warn(finding.message, category, stacklevel=stacklevel + 1)
