"""Drop-in replacements for the lingam package's estimators."""

import contextlib
import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

import unmix
from unmix import _core, _options
from unmix._arrays import AnyArray, Array, wrap_recording
from unmix._findings import emit_warnings
from unmix._lingam import parse_prior_matrix
from unmix._lingam_bootstrap import BootstrapResult, check_count
from unmix._options import RandomStateLike
from unmix._transformer import convert_to_table

_METHOD_BY_MEASURE = {"pwling": "direct", "pwling_fast": "direct", "kernel": "kernel"}


class _DropInLiNGAM:
    def __init__(self, random_state: RandomStateLike) -> None:
        self._random_state = random_state
        self._causal_order: list[int] | None = None
        self._adjacency_matrix: Array | None = None

    @property
    def causal_order_(self) -> list[int] | None:
        """No variable affects an earlier one. None before a fit."""
        return self._causal_order

    @property
    def adjacency_matrix_(self) -> Array | None:
        """Entry [i, j] is the direct effect of j on i. None before a fit."""
        return self._adjacency_matrix

    def fit(self, X: ArrayLike) -> Self:
        """Finds the graph of X, samples x variables, and warns if its assumptions seem to fail."""
        self._find_causes(X, 0)
        return self

    def bootstrap(self, X: ArrayLike, n_sampling: int) -> BootstrapResult:
        """The graphs of resamples of X. The estimator itself is left fitted to X."""
        check_count("n_sampling", n_sampling)
        resamples = self._find_causes(X, n_sampling).bootstrap.resamples
        return BootstrapResult(
            np.array([resample.graph.effects for resample in resamples]),
            np.array([resample.graph.total_effects() for resample in resamples]),
            [np.array(resample.rows) for resample in resamples],
        )

    def estimate_total_effect(self, X: ArrayLike, from_index: int, to_index: int) -> float:
        """The effect over all paths, by a regression that adjusts for the causes of the cause."""
        graph = self._get_graph()
        effect = graph.regress_total_effect(
            wrap_recording(convert_to_table(X)), from_index, to_index
        )
        if graph.order.index(from_index) > graph.order.index(to_index):
            message = (
                f"to_index={to_index} precedes from_index={from_index} in the causal order, "
                "so the estimate is not a causal effect"
            )
            warnings.warn(message, stacklevel=2)
        return effect

    def get_error_independence_p_values(self, X: ArrayLike) -> Array:
        """For each pair of residuals, the p-value of the HSIC test that they are independent."""
        return self._get_graph().hsic_p_values(wrap_recording(convert_to_table(X)))

    def _get_graph(self) -> _core.CausalGraph:
        if self._causal_order is None or self._adjacency_matrix is None:
            raise ValueError(f"this {type(self).__name__} is not fitted yet")
        return _core.CausalGraph(self._causal_order, self._adjacency_matrix)

    def _find_causes(self, X: ArrayLike, n_resamples: int) -> _core.CausalResult:
        data = convert_to_table(X)
        options = _core.CausalOptions(_options.create_options(None))
        self._configure_options(options, data)
        if n_resamples:
            options.n_resamples, options.keep_resamples = int(n_resamples), True
            options.seed = _options.resolve_seed(self._random_state)
        names = [str(name) for name in getattr(X, "columns", ())]
        result = _core.find_causes(wrap_recording(data, names), options)
        self._causal_order, self._adjacency_matrix = result.graph.order, result.graph.effects
        emit_warnings(result.findings, stacklevel=3)
        return result

    def _configure_options(self, options: _core.CausalOptions, data: AnyArray) -> None:
        raise NotImplementedError


class DirectLiNGAM(_DropInLiNGAM):
    """DirectLiNGAM, with the order and the edges of `lingam.DirectLiNGAM`.

    Parameters
    ----------
    random_state : int, NumPy generator or None
        Seeds the resamples of `bootstrap`.
    prior_knowledge : array of shape (n_features, n_features) or None
        Entry [i, j] is 1 if j has a path to i, 0 if it has none, and -1 if that is unknown.
    apply_prior_knowledge_softly : bool
        Use `prior_knowledge` only to restrict the candidates of each step, not to fix the order.
    measure : {"pwling", "kernel", "pwling_fast"}
        "pwling" and "pwling_fast" are equivalent here.
    """

    def __init__(
        self,
        random_state: RandomStateLike = None,
        prior_knowledge: ArrayLike | None = None,
        apply_prior_knowledge_softly: bool = False,
        measure: str = "pwling",
    ) -> None:
        super().__init__(random_state)
        self._prior_knowledge = prior_knowledge
        self._softly = apply_prior_knowledge_softly
        self._measure = measure

    def _configure_options(self, options: _core.CausalOptions, data: AnyArray) -> None:
        if self._measure not in _METHOD_BY_MEASURE:
            raise _options.make_option_error(
                "measure", self._measure, f"one of {list(_METHOD_BY_MEASURE)}"
            )
        options.method = _METHOD_BY_MEASURE[self._measure]
        required, forbidden = parse_prior_matrix(self._prior_knowledge, data.shape[1])
        options.set_prior(required, forbidden, [], [], soft=bool(self._softly))


class ICALiNGAM(_DropInLiNGAM):
    """ICA-LiNGAM, as `lingam.ICALiNGAM`. Its graph depends on the units of the variables.

    Parameters
    ----------
    random_state : int, NumPy generator or None
        Seeds the initial matrix of FastICA, and the resamples of `bootstrap`.
    max_iter : int
        The maximum number of iterations of FastICA.
    """

    def __init__(self, random_state: RandomStateLike = None, max_iter: int = 1000) -> None:
        super().__init__(random_state)
        self._max_iter = max_iter

    def _configure_options(self, options: _core.CausalOptions, data: AnyArray) -> None:
        options.method = "ica"
        _options.set_option(options, "max_iterations", "max_iter", self._max_iter)
        # The same FastICA as lingam's gives the same causal order. If it fails, `find_causes`
        # rejects the data with a message that names the columns.
        seed = self._random_state
        if isinstance(seed, np.random.Generator):
            seed = _options.resolve_seed(seed) % 2**32
        with contextlib.suppress(ValueError):
            ica = unmix.FastICA(max_iter=self._max_iter, random_state=seed).fit(data)
            if len(ica.components_) == data.shape[1]:
                options.set_unmixing(np.ascontiguousarray(ica.components_, dtype=float))
