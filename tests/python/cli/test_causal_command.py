import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command import run_expecting_error, run_unmix, run_unmix_json

import unmix as package


@pytest.fixture
def table(sources):
    """rain -> wet -> slip, and noise alone, as x.csv."""
    a, b, c, d = sources.T
    frame = pd.DataFrame({"wet": 2 * a + b + 5, "rain": a, "slip": c - 2 * a - b, "noise": d})
    frame.to_csv("x.csv", index=False)
    return frame


def find_edges(*arguments):
    result = run_unmix_json("causal", *arguments)
    return {(edge["cause"], edge["effect"]) for edge in result["edges"]}


def test_writes_graph_in_four_formats(table):
    text = run_unmix("causal", "x.csv", "-o", "out", "--bootstrap", 20).stdout
    assert "rain -> wet" in text
    assert "in 100% of resamples" in text
    model = package.LiNGAM(n_resamples=20).fit(table)
    pd.testing.assert_frame_equal(pd.read_csv("out/edges.csv"), pd.DataFrame(model.edges_))
    graph = json.loads(Path("out/graph.json").read_text())
    assert graph["adjacency_matrix"] == pytest.approx(model.adjacency_matrix_)
    assert Path("out/graph.dot").read_text() == model.to_dot()
    assert "rain → wet" in Path("out/report.html").read_text()


def test_change_of_units_converts_the_weights(table):
    units = np.array([1e-9, 1e3, -1, 1e9])
    (table * units).to_csv("y.csv", index=False, sep=";", decimal=",")
    before, after = (
        run_unmix_json("causal", name)["adjacency_matrix"] for name in ("x.csv", "y.csv")
    )
    np.testing.assert_allclose(after, units[:, None] * before / units, rtol=1e-8)


def test_gaussian_noise_is_reported():
    np.save("x.npy", np.random.default_rng(0).normal(size=(3000, 3)).cumsum(axis=1))
    process = run_unmix("causal", "x.npy")
    assert "can't be identified" in process.stderr
    assert "may point either way" in process.stdout


def test_prior_knowledge_by_name_pattern_and_index(table):
    table.insert(0, "id", [f"case {row}" for row in table.index])
    table.to_csv("x.csv", index=False)
    assert find_edges("x.csv") == {("rain", "wet"), ("wet", "slip")}
    assert ("noise", "rain") in find_edges("x.csv", "--require", "noise,rain")
    assert ("rain", "wet") not in find_edges("x.csv", "--forbid", "2,1")
    assert all(cause != "rain" for cause, _ in find_edges("x.csv", "--no-effects", "r*"))
    assert all(effect != "slip" for _, effect in find_edges("x.csv", "--no-causes", "slip"))


def test_excluded_columns_are_reported(table):
    table.assign(group=np.arange(3000) % 2).to_csv("x.csv", index=False)
    assert "group" in run_unmix("causal", "x.csv").stderr
    assert "group" in run_unmix_json("causal", "x.csv", "--channels", "0-4")["variables"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--require wet,rain --require rain,wet", "cycle through columns 'wet' and 'rain'"),
        ("--require rain,wet --no-causes wet", "from column 'rain' to column 'wet'"),
        ("--require rain", "a cause and an effect"),
        ("--forbid rain,wet --exclude wet", "'wet', which is not among the variables"),
        ("--bootstrap 5 --confidence 95", "between 0 and 1"),
    ],
)
def test_invalid_options_are_reported(table, arguments, message):
    assert message in run_expecting_error("causal", "x.csv", *arguments.split(), status=2)


def test_invalid_tables_name_the_columns(table):
    for invalid_table, message in [
        (table.assign(flat=0.1), "zero variance in column 'flat'"),
        (table.assign(sum=table.wet + table.noise), "'wet', 'noise' and 'sum' are collinear"),
        (table.assign(sum=table.wet + table.noise).round(3), "'wet', 'noise' and 'sum' are coll"),
        (table.assign(rain=table.rain.mask(table.index == 7)), "column 'rain', first at line 9"),
        (table[:3], "3 complete rows for columns 'wet', 'rain', 'slip' and 'noise'"),
    ]:
        invalid_table.to_csv("x.csv", index=False)
        assert message in run_expecting_error("causal", "x.csv")


@pytest.mark.parametrize(
    ("name", "values"),
    [("dose", np.arange(500) / 50), ("year", np.arange(1500, 2000)), ("group", np.arange(500) % 2)],
)
def test_cause_is_not_dropped_as_a_time_or_a_label(name, values):
    noise = np.random.default_rng(0).uniform(-1, 1, (2, 500))
    effect = (values - values.mean()) / values.std()
    table = np.column_stack([np.arange(500), values, effect + noise[0], noise[1] - effect])
    np.savetxt("x.csv", table, "%.4f", ",", header=f"id,{name},a,b", comments="")
    graph = run_unmix_json("causal", "x.csv", "-o", "out")
    assert graph["variables"] == [name, "a", "b"]
    assert {(edge["cause"], edge["effect"]) for edge in graph["edges"]} == {
        (name, "a"),
        (name, "b"),
    }
    assert run_unmix_json("causal", "x.csv", "-o", "out", "--exclude", name)["variables"] == [
        "a",
        "b",
    ]


def test_time_column_without_effect_is_excluded():
    table = np.column_stack([np.arange(500) / 10, np.random.default_rng(0).laplace(size=(500, 2))])
    np.savetxt("x.csv", table, "%.4f", ",", header="time,a,b", comments="")
    assert run_unmix_json("causal", "x.csv", "-o", "out")["variables"] == ["a", "b"]
