"""Test cases that run on both the lingam package and its drop-in replacements.

The package needs an old SciPy, so its results are stored in lingam_answers.json. To record them:
make .venv/has-lingam && PYTHONPATH=. .venv/lingam/bin/python tests/python/lingam_answers.py
"""

import json
from pathlib import Path

import numpy as np

from bench.graphs import STRONG, WEAK, generate_model

RECORDED_PATH = Path(__file__).with_suffix(".json")


def extract_graph(model):
    effects = model.adjacency_matrix_
    return [model.causal_order_, np.flatnonzero(effects), effects[effects != 0]]


def fit_direct(package, *case, **arguments):
    return extract_graph(package.DirectLiNGAM(**arguments).fit(generate_model(*case)[0]))


def fit_with_prior(package, seed, softly):
    data, effects = generate_model(8, 150, WEAK, seed)
    has_path = np.abs(np.linalg.inv(np.eye(8) - effects)) > 1e-9
    knowledge = np.where(np.random.RandomState(seed).rand(8, 8) < 0.15, has_path, -1)
    knowledge[np.argmin(has_path.sum(axis=1))] = 0
    np.fill_diagonal(knowledge, -1)
    model = package.DirectLiNGAM(prior_knowledge=knowledge, apply_prior_knowledge_softly=softly)
    return extract_graph(model.fit(data))


def fit_ica(package, seed):
    data, _ = generate_model(8, 1000, STRONG, seed)
    return extract_graph(package.ICALiNGAM(random_state=seed).fit(data))


def compute_post_fit_statistics(package):
    data, _ = generate_model(5, 300, STRONG, 3)
    model = package.DirectLiNGAM().fit(data)
    *_, cause, effect = model.causal_order_
    return [
        [model.estimate_total_effect(data, cause, effect)],
        model.get_error_independence_p_values(data).ravel(),
    ]


CASES = {
    "direct 10 x 200": lambda package: fit_direct(package, 10, 200, STRONG, 1),
    "direct 20 x 200": lambda package: fit_direct(package, 20, 200, STRONG, 2),
    "direct 20 x 500, weak": lambda package: fit_direct(package, 20, 500, WEAK, 3),
    "direct 12 x 20": lambda package: fit_direct(package, 12, 20, STRONG, 4),
    "direct 50 x 5000": lambda package: fit_direct(package, 50, 5000, STRONG, 5),
    "kernel 6 x 150": lambda package: fit_direct(package, 6, 150, STRONG, 6, measure="kernel"),
    "kernel 3 x 1001": lambda package: fit_direct(package, 3, 1001, WEAK, 7, measure="kernel"),
    **{
        f"prior {seed}": lambda package, s=seed: fit_with_prior(package, s, False)
        for seed in (2, 5)
    },
    **{f"soft {seed}": lambda package, s=seed: fit_with_prior(package, s, True) for seed in (2, 5)},
    **{f"ica {seed}": lambda package, s=seed: fit_ica(package, s) for seed in (1, 2, 3)},
    "total effect and HSIC": compute_post_fit_statistics,
}

if __name__ == "__main__":
    import lingam

    lines = [
        f'"{name}": {json.dumps([np.round(part, 8).tolist() for part in run_case(lingam)])}'
        for name, run_case in CASES.items()
    ]
    RECORDED_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")
