"""Matches the components of two fits."""

from typing import NamedTuple

from unmix import _core
from unmix._ica import ICA


class Match(NamedTuple):
    """A component of each fit. The correlations are negative where their signs differ."""

    first: int
    second: int
    source_correlation: float
    pattern_correlation: float


def match(first: ICA, second: ICA, by: str = "sources") -> list[Match]:
    """Pairs the components of two fits to the same channels, in the order of the first.

    Match by "sources" for two halves of a recording, and by "patterns" on the channels for sources
    that only resemble each other, such as those of two people.
    """
    matches = _core.match_components(first._model, second._model, by)
    return [Match(*(getattr(pair, field) for field in Match._fields)) for pair in matches]
