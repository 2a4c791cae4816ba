"""Statistics of the bootstrap graphs, with the lingam package's names."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from unmix._arrays import AnyArray, Array
from unmix._options import make_option_error

Columns = dict[str, list[Any]]

# A dense graph has a number of paths that doubles with each variable.
_MAX_PATHS = 1_000_000


def check_count(name: str, value: object) -> None:
    """Raises `OptionError` unless `value`, the parameter `name`, is a positive integer."""
    if not isinstance(value, Integral) or int(value) < 1:
        raise make_option_error(name, value, "an integer of at least 1")


@dataclass(eq=False, repr=False)
class BootstrapResult:
    """The graph of each resample. An effect counts if its size is above `min_causal_effect`."""

    adjacency_matrices_: Array
    total_effects_: Array
    resampled_indices_: list[AnyArray] | None = None

    def get_probabilities(self, min_causal_effect: float | None = None) -> Array:
        """The fraction of the resamples that have each edge."""
        return np.asarray(
            _apply_threshold(self.adjacency_matrices_, min_causal_effect).mean(axis=0)
        )

    def get_causal_direction_counts(
        self,
        n_directions: int | None = None,
        min_causal_effect: float | None = None,
        split_by_causal_effect_sign: bool = False,
    ) -> Columns:
        """The most frequent edges: "from", "to", "count" and, if split, "sign"."""
        graphs = self._list_edges(min_causal_effect, split_by_causal_effect_sign)
        edges = [edge for graph in graphs for edge in graph]
        top_items, counts = _count_top_items(edges, "n_directions", n_directions)
        return {**_convert_to_columns(top_items, split_by_causal_effect_sign), "count": counts}

    def get_directed_acyclic_graph_counts(
        self,
        n_dags: int | None = None,
        min_causal_effect: float | None = None,
        split_by_causal_effect_sign: bool = False,
    ) -> Columns:
        """The most frequent graphs: "dag", each with "from" and "to", and "count"."""
        graphs = self._list_edges(min_causal_effect, split_by_causal_effect_sign)
        top_items, counts = _count_top_items(graphs, "n_dags", n_dags)
        dags = [_convert_to_columns(graph, split_by_causal_effect_sign) for graph in top_items]
        return {"dag": dags, "count": counts}

    def get_total_causal_effects(self, min_causal_effect: float | None = None) -> Columns:
        """Each pair with a path: "from", "to", its median total "effect", and "probability"."""
        probabilities = _apply_threshold(self.total_effects_, min_causal_effect).mean(axis=0)
        pairs = sorted(
            map(tuple, np.argwhere(probabilities).tolist()), key=lambda pair: -probabilities[pair]
        )
        effects = (self.total_effects_[:, to, cause] for to, cause in pairs)
        return {
            **_convert_to_columns(pairs, with_sign=False),
            "effect": [float(np.median(values[values != 0])) for values in effects],
            "probability": [float(probabilities[pair]) for pair in pairs],
        }

    def get_paths(
        self, from_index: int, to_index: int, min_causal_effect: float | None = None
    ) -> Columns:
        """Each "path" between two variables, with its median "effect" and its "probability"."""
        matrices = self.adjacency_matrices_
        effects = defaultdict(list)
        for matrix, edges in zip(
            matrices, _apply_threshold(matrices, min_causal_effect), strict=True
        ):
            for path in _enumerate_paths(edges, int(from_index), int(to_index)):
                effects[path].append(float(math.prod(matrix[path[1:], path[:-1]])))
                if len(effects) > _MAX_PATHS:
                    raise make_option_error(
                        "min_causal_effect",
                        min_causal_effect,
                        f"higher: there are over {_MAX_PATHS} paths",
                    )
        paths = sorted(effects, key=lambda path: -len(effects[path]))
        return {
            "path": [list(path) for path in paths],
            "effect": [statistics.median(effects[path]) for path in paths],
            "probability": [len(effects[path]) / len(matrices) for path in paths],
        }

    def _list_edges(self, min_effect: float | None, with_sign: bool) -> list[tuple[Any, ...]]:
        """For each resample, its edges as (to, from, sign)."""
        matrices = self.adjacency_matrices_
        signs = _apply_threshold(matrices, min_effect) * (
            np.sign(matrices).astype(int) if with_sign else 1
        )
        return [
            tuple((to, cause, int(values[to, cause])) for to, cause in np.argwhere(values).tolist())
            for values in signs
        ]


def _apply_threshold(effects: Array, min_effect: float | None) -> AnyArray:
    if min_effect is not None and not min_effect >= 0:
        raise make_option_error("min_causal_effect", min_effect, "0 or more")
    return np.abs(effects) > (min_effect or 0)


def _count_top_items(
    items: list[Any], name: str, max_count: int | None
) -> tuple[list[Any], list[int]]:
    if max_count is not None:
        check_count(name, max_count)
    item_counts = Counter(sorted(items)).most_common(max_count)
    return [item for item, _ in item_counts], [count for _, count in item_counts]


def _convert_to_columns(edges: Sequence[Sequence[int]], with_sign: bool) -> Columns:
    field_indices = {"from": 1, "to": 0, "sign": 2} if with_sign else {"from": 1, "to": 0}
    return {key: [edge[index] for edge in edges] for key, index in field_indices.items()}


def _enumerate_paths(edges: AnyArray, start: int, end: int) -> Iterator[tuple[int, ...]]:
    # Search backwards from `end`, only through variables reachable from `start`.
    reached = np.arange(len(edges)) == start
    while (frontier := edges[:, reached].any(axis=1) & ~reached).any():
        reached |= frontier
    pending: list[tuple[int, ...]] = [(end,)]
    while pending:
        path = pending.pop()
        if path[0] == start:
            yield path
        else:
            causes = np.flatnonzero(edges[path[0]] & reached).tolist()
            pending.extend((cause, *path) for cause in causes)
