"""LiNGAM against the lingam package: time, wrong edges, and the Sachs table."""

import re
from collections.abc import Iterator
from functools import partial

import numpy as np

import unmix
from bench.graphs import (
    CONFIGURATIONS,
    STRONG,
    Array,
    count_wrong_edges,
    generate_model,
    generate_outlier_model,
)
from bench.lingam_baseline import BaselineFit, fit_tables
from bench.timing import format_ratio, format_seconds, measure_time, print_table
from bench.workloads import get_data_path

Row = tuple[object, ...]
DropInEstimator = unmix.DirectLiNGAM | unmix.ICALiNGAM

# None of these was used to choose a constant.
SEEDS = range(5000, 5030)


def _is_same_graph(model: DropInEstimator, baseline: BaselineFit) -> bool:
    effects = np.asarray(model.adjacency_matrix_)
    return model.causal_order_ == baseline.order and np.allclose(effects, baseline.effects)


def _measure_speed() -> Iterator[Row]:
    for shape in [(2, 200), (3, 300_000), (10, 200), (20, 1000), (50, 5000)]:
        data, _ = generate_model(*shape, seed=SEEDS[0])
        direct, ica = (
            fit_tables(name, [data[:100, :3], data])[-1] for name in ("DirectLiNGAM", "ICALiNGAM")
        )
        comparisons: list[tuple[unmix.LiNGAM | DropInEstimator, BaselineFit]] = [
            (unmix.DirectLiNGAM(), direct),
            (unmix.LiNGAM(), direct),
            (unmix.ICALiNGAM(random_state=0), ica),
        ]
        for model, baseline in comparisons:
            unmix_time, _ = measure_time(partial(model.fit, data))
            same = "" if isinstance(model, unmix.LiNGAM) else str(_is_same_graph(model, baseline))
            times = (
                format_seconds(unmix_time),
                format_seconds(baseline.seconds),
                format_ratio(baseline.seconds / unmix_time),
            )
            yield "{} x {}".format(*shape), type(model).__name__, *times, same


def _measure_large_problems() -> Iterator[Row]:
    for shape, model, task in [
        ((500, 5000), unmix.LiNGAM(method="direct"), "direct"),
        ((500, 5000), unmix.LiNGAM(), "search"),
        ((20, 1000), unmix.LiNGAM(n_resamples=1000), "search, 1000 resamples"),
    ]:
        data, truth = generate_model(*shape, seed=SEEDS[0])
        unmix_time, _ = measure_time(partial(model.fit, data))
        error_count = count_wrong_edges(model.adjacency_matrix_, truth)
        yield (
            "{} x {}".format(*shape),
            task,
            format_seconds(unmix_time),
            f"{error_count} of {np.count_nonzero(truth)}",
        )


def _measure_dense_mixtures() -> Iterator[Row]:
    for n_variables in (50, 100, 200):
        rng = np.random.default_rng(SEEDS[0])
        data = rng.laplace(size=(3000, n_variables)) @ rng.normal(size=(n_variables, n_variables))
        direct, search = (
            measure_time(partial(unmix.LiNGAM(method=method).fit, data))[0]
            for method in ("direct", "search")
        )
        yield (
            n_variables,
            format_seconds(direct),
            format_seconds(search),
            format_ratio(search / direct),
        )


def _generate_cases() -> Iterator[tuple[str, list[tuple[Array, Array]]]]:
    for n_variables, n_samples, sizes in CONFIGURATIONS:
        name = f"{n_variables}, {n_samples}, {'strong' if sizes == STRONG else 'weak'}"
        yield name, [generate_model(n_variables, n_samples, sizes, seed) for seed in SEEDS]
    for fault in ("Cauchy noise", "glitches"):
        yield (
            f"10, 1000, strong, {fault}",
            [generate_outlier_model(10, 1000, fault, seed) for seed in SEEDS],
        )


def _measure_edge_errors() -> Iterator[Row]:
    for cell, cases in _generate_cases():
        baselines = fit_tables("DirectLiNGAM", [data for data, _ in cases])
        scores = [
            (
                count_wrong_edges(baseline.effects, truth),
                count_wrong_edges(unmix.LiNGAM().fit(data).adjacency_matrix_, truth),
                _is_same_graph(unmix.DirectLiNGAM().fit(data), baseline),
            )
            for (data, truth), baseline in zip(cases, baselines, strict=True)
        ]
        baseline_errors, unmix_errors, same = np.mean(scores, axis=0)
        yield (
            cell,
            f"{baseline_errors:.2f}",
            f"{unmix_errors:.2f}",
            f"{same * len(SEEDS):.0f} of {len(SEEDS)}",
        )


def _load_sachs() -> tuple[Array, Array]:
    table = get_data_path("causal/sachs/sachs.2005.continuous.txt").read_text().splitlines()
    graph = get_data_path("causal/sachs/sachs.2005.ground.truth.graph.txt").read_text()
    names = table[0].split()
    truth = np.zeros((len(names), len(names)))
    for cause, effect in re.findall(r"(\w+) --> (\w+)", graph):
        truth[names.index(effect), names.index(cause)] = 1
    return np.loadtxt(table[1:]), truth


def _measure_sachs_errors(data: Array, truth: Array) -> Iterator[Row]:
    model = unmix.LiNGAM().fit(data)
    for name, effects, dependent in [
        ("lingam's DirectLiNGAM", fit_tables("DirectLiNGAM", [data])[0].effects, "no check"),
        ("LiNGAM", model.adjacency_matrix_, len(model.dependent_pairs_)),
    ]:
        counts = (np.count_nonzero(effects * item) for item in (1, truth, truth.T))
        yield name, *counts, count_wrong_edges(effects, truth), dependent


def run_benchmark() -> None:
    """Prints the tables."""
    header = ["Variables x samples", "Estimator", "unmix", "lingam", "Speed-up", "Same graph"]
    print_table("LiNGAM: time", header, _measure_speed())
    header = ["Variables x samples", "Method", "Time", "Wrong edges"]
    print_table("LiNGAM: large problems", header, _measure_large_problems())
    header = ["Variables", "direct", "search", "Ratio"]
    print_table("LiNGAM: 3000 samples of a dense mixture", header, _measure_dense_mixtures())
    header = [
        "Variables, samples, weights",
        "lingam's DirectLiNGAM",
        "LiNGAM",
        "Same graph from DirectLiNGAM",
    ]
    print_table("LiNGAM: mean wrong edges", header, _measure_edge_errors())
    header = ["Estimator", "Edges", "Correct", "Reversed", "Total errors", "Dependent pairs"]
    data, truth = _load_sachs()
    print_table("LiNGAM: the Sachs table", header, _measure_sachs_errors(data, truth))
    print_table(
        "LiNGAM: the Sachs table, log-transformed",
        header,
        _measure_sachs_errors(np.log(data), truth),
    )
