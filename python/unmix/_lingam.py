"""Causal discovery."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from unmix import _core, _options
from unmix._arrays import wrap_recording
from unmix._findings import convert_findings, emit_warnings
from unmix._options import RandomStateLike
from unmix._transformer import check_input

Column = int | str
IndexPairs = list[tuple[int, int]]


class Edge(NamedTuple):
    """One direct effect. The last three fields come from the bootstrap, and are NaN without it."""

    cause: str
    effect: str
    weight: float
    standardised_weight: float
    total_effect: float
    identified: bool
    probability: float
    low: float
    high: float


@dataclass(repr=False, eq=False)
class LiNGAM(BaseEstimator):
    """Estimates the causal graph of a linear model with non-Gaussian noise.

    In every matrix, entry [i, j] is about the effect of j on i. A column is given by its position
    or, for a DataFrame, its name. Assumptions that seem to fail raise a `FindingWarning`.

    Parameters
    ----------
    method : {"search", "direct", "kernel", "ica"}
        "search" improves on the order of DirectLiNGAM, and makes the fewest errors.
    required_paths, forbidden_paths : list of (cause, effect)
        Pairs with, and without, a directed path of any length.
    without_causes, without_effects : list of columns
        Variables without incoming edges, and without outgoing edges.
    prior_knowledge : array of shape (n_features, n_features) or None
        The same as in the lingam package: 1 for a path, 0 for none, -1 for unknown.
    n_resamples : int
        The number of bootstrap resamples, for each edge's probability and confidence interval.
    confidence : float
        The confidence level of the bootstrap intervals.
    check_assumptions : bool
        Test whether the residuals are non-Gaussian and independent.
    skip_missing : bool
        Exclude rows with NaN or infinity, instead of raising `InputError`.
    random_state : int, NumPy generator or None
        Seeds the resamples, and the initial matrix of "ica".
    n_threads : int or None
        By default the cores that the process may use, or OMP_NUM_THREADS if that is fewer.

    Attributes
    ----------
    causal_order_ : list of int
        No variable affects an earlier one.
    adjacency_matrix_, total_effects_ : arrays of shape (n_features, n_features)
        The direct effects in the units of the data, and their sums over all paths.
    intercept_ : array of shape (n_features,)
    n_samples_ : int
        The number of rows that were used.
    edges_ : list of Edge
        `pandas.DataFrame(model.edges_)` makes a table of them.
    edge_probabilities_ : array of shape (n_features, n_features), or empty without a bootstrap
    gaussian_variables_ : list of int
        The variables whose residuals are indistinguishable from Gaussian.
    dependent_pairs_ : list of (int, int)
        The pairs with dependent residuals, in decreasing order of dependence.
    independence_p_values_ : array of shape (n_features, n_features), or empty without the checks
    findings_ : list of Finding
    """

    _: KW_ONLY
    method: str = "search"
    required_paths: Iterable[tuple[Column, Column]] = ()
    forbidden_paths: Iterable[tuple[Column, Column]] = ()
    without_causes: Iterable[Column] = ()
    without_effects: Iterable[Column] = ()
    prior_knowledge: ArrayLike | None = None
    n_resamples: int = 0
    confidence: float = 0.95
    check_assumptions: bool = True
    skip_missing: bool = False
    random_state: RandomStateLike = 0
    n_threads: int | None = None

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Finds the graph of X, samples x variables. `y` is ignored."""
        options = _core.CausalOptions(_options.create_options(self.n_threads))
        for name in ("method", "n_resamples", "confidence", "check_assumptions", "skip_missing"):
            _options.set_option(options, name, name, getattr(self, name))
        options.seed = _options.resolve_seed(self.random_state)
        data = check_input(self, X, reset=True)
        names = list(getattr(self, "feature_names_in_", ()))
        self._set_prior(options, names)
        result = _core.find_causes(wrap_recording(data, names), options)

        self.causal_order_ = result.graph.order
        self.adjacency_matrix_ = result.graph.effects
        self.total_effects_ = result.total_effects
        self.intercept_ = result.intercepts
        self.n_samples_ = result.n_samples
        self.edges_ = _extract_edges(result)
        self.edge_probabilities_ = result.bootstrap.probability
        self.gaussian_variables_ = result.checks.gaussian_variables
        self.dependent_pairs_ = result.checks.dependent_pairs
        self.independence_p_values_ = result.checks.independence
        self.findings_ = convert_findings(result.findings)
        self._texts = _ExportCache(result)
        emit_warnings(self.findings_)
        return self

    def to_json(self, path: str | PathLike[str] | None = None) -> str:
        """The complete result as JSON, which is also written to `path` if that is given."""
        return self._export_text("json", path)

    def to_csv(self, path: str | PathLike[str] | None = None) -> str:
        """The table of edges, which is also written to `path` if that is given."""
        return self._export_text("csv", path)

    def to_dot(self, path: str | PathLike[str] | None = None) -> str:
        """The graph for Graphviz, which is also written to `path` if that is given."""
        return self._export_text("dot", path)

    def report(self, path: str | PathLike[str] | None = None) -> str:
        """An HTML page that draws the graph, which is also written to `path` if that is given."""
        return self._export_text("html", path)

    def _export_text(self, kind: str, path: str | PathLike[str] | None) -> str:
        check_is_fitted(self, "edges_")
        if path is not None:
            Path(path).write_text(self._texts[kind], encoding="utf-8")
        return self._texts[kind]

    def _set_prior(self, options: _core.CausalOptions, names: Sequence[str]) -> None:
        required, forbidden = parse_prior_matrix(self.prior_knowledge, self.n_features_in_)
        options.set_prior(
            required + _resolve_paths(self.required_paths, names),
            forbidden + _resolve_paths(self.forbidden_paths, names),
            _resolve_columns(self.without_causes, names),
            _resolve_columns(self.without_effects, names),
            soft=False,
        )


class _ExportCache(dict[str, str]):
    """Serialises each format on first access. The library's result can't be pickled."""

    def __init__(self, result: _core.CausalResult) -> None:
        self._result = result

    def __missing__(self, kind: str) -> str:
        return self.setdefault(kind, getattr(self._result, kind)())

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, ({kind: self[kind] for kind in ("json", "csv", "dot", "html")},)


def parse_prior_matrix(
    knowledge: ArrayLike | None, n_variables: int
) -> tuple[IndexPairs, IndexPairs]:
    """The required and the forbidden paths in the lingam package's matrix of prior knowledge."""
    if knowledge is None:
        return [], []
    matrix = np.asarray(knowledge, dtype=float)
    if matrix.shape != (n_variables, n_variables):
        rule = f"(n_features, n_features), here {(n_variables, n_variables)}"
        raise _options.make_option_error("the shape of prior knowledge", matrix.shape, rule)
    required, forbidden = (np.argwhere(value == matrix.T).tolist() for value in (1, 0))
    return [(i, j) for i, j in required], [(i, j) for i, j in forbidden]


def _resolve_columns(columns: Iterable[Column] | Column, names: Sequence[str]) -> list[int]:
    positions = []
    for column in [columns] if isinstance(columns, str | int) else columns:
        if isinstance(column, int | np.integer):
            positions.append(int(column))
        elif column in names:
            positions.append(names.index(column))
        else:
            raise _core.OptionError(
                f"the prior knowledge names {column!r}, which is not a column of X"
            )
    return positions


def _resolve_paths(paths: Iterable[tuple[Column, Column]], names: Sequence[str]) -> IndexPairs:
    index_pairs = []
    for path in paths:
        if np.shape(path) != (2,):
            raise _options.make_option_error("a path", path, "a pair (cause, effect) in a list")
        cause, effect = _resolve_columns(path, names)
        index_pairs.append((cause, effect))
    return index_pairs


def _extract_edges(result: _core.CausalResult) -> list[Edge]:
    names, bootstrap = result.variables, result.bootstrap
    bootstrap_statistics = (bootstrap.probability, bootstrap.low, bootstrap.high)
    return [
        Edge(
            names[edge.cause],
            names[edge.effect],
            edge.weight,
            edge.standardised_weight,
            edge.total_effect,
            edge.identified,
            *(
                float(matrix_values[edge.effect, edge.cause]) if matrix_values.size else np.nan
                for matrix_values in bootstrap_statistics
            ),
        )
        for edge in result.edges
    ]
