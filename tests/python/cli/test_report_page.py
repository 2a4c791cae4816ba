"""The report in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import mne
import numpy as np
import pytest
from command import PROGRAM, load_model, read_values, run_unmix

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")

LISTENERS = """<script>
const problems = [];
addEventListener("error", (event) => problems.push(event.message));
addEventListener("securitypolicyviolation", (event) => problems.push(event.blockedURI));
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
</script>"""


def evaluate_in_browser(body):
    """Evaluates the JavaScript function `body` in out/report.html, and asserts no page errors."""
    probe = f"""<script>addEventListener("load", () => {{
        const result = (() => {{ {body} }})();
        document.body.innerHTML = "<output></output>";
        document.body.firstChild.textContent = JSON.stringify([problems, result]);
    }});</script>"""
    page = Path("out/report.html").read_text().replace("<body>", "<body>" + LISTENERS, 1)
    Path("probed.html").write_text(page + probe)
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir=profile"]
    arguments = [*browser, *offline, "--window-size=1280,900", "--dump-dom", "probed.html"]
    dom = subprocess.run(arguments, capture_output=True, text=True, check=True, timeout=120).stdout
    problems, result = json.loads(html.unescape(re.search("<output>(.*)</output>", dom)[1]))
    assert problems == []
    return result


def run_in_shell(command):
    path = f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["bash", "-ec", command], env=os.environ | {"PATH": path}, check=True)


def test_checkboxes_build_valid_command_and_names_are_escaped(mixture):
    names = ["<script>problems.push(1)</script>", "</svg><i id=leak>", "{{title}} &lt;", "é'"]
    file = "it's <b id=leak> $(touch leak) & more.csv"
    np.savetxt(file, mixture, delimiter=",", header=",".join(names), comments="")
    run_unmix("fit", file, "-o", "out")
    page = evaluate_in_browser("""
        for (const index of [3, 1, 0, 1]) all(`#IC${index} input`)[0].click();
        document.getElementById("only-ticked").click();
        return {
            command: document.getElementById("command").innerText,
            shown: all("article").filter((card) => card.offsetHeight > 0).map((card) => card.id),
            title: all("h1")[0].textContent,
            text: document.getElementById("cards").textContent,
            n_leaks: all("#leak").length,
        };""")
    assert page["shown"] == ["IC0", "IC3"]
    assert page["title"] == file
    assert all(name in page["text"] for name in names[1:])
    assert page["n_leaks"] == 0

    run_in_shell(page["command"])
    assert not Path("leak").exists()
    unmixing, mixing, mean = (np.array(load_model()[key]) for key in ("unmixing", "mixing", "mean"))
    removed = (mixture - mean) @ unmixing[[0, 3]].T @ mixing[:, [0, 3]].T
    np.testing.assert_allclose(
        read_values(page["command"].split()[-1]), mixture - removed, atol=1e-9
    )


def test_256_components_fit_the_window_and_can_be_sorted():
    np.save("x.npy", np.random.default_rng(0).laplace(size=(1500, 256)))
    run_unmix("fit", "x.npy", "-o", "out", "--method", "picard-o", "--max-iter", 1, status=3)
    page = evaluate_in_browser("""
        const order = document.getElementById("order");
        order.value = "kurtosis";
        order.dispatchEvent(new Event("change"));
        return {
            kurtoses: all("article").map((card) => +all("[data-value]", card)[1].dataset.value),
            n_tiles: all(".tile").length,
            overflow: document.documentElement.scrollWidth - innerWidth,
            findings: all("section")[0].textContent,
        };""")
    assert len(page["kurtoses"]) == page["n_tiles"] == 256
    assert page["kurtoses"] == sorted(page["kurtoses"], reverse=True)
    assert page["overflow"] <= 0
    assert all(warning in page["findings"] for warning in load_model()["warnings"])


def test_blink_is_a_frontal_map_and_its_command_removes_the_blinks(data_directory):
    recording = data_directory / "eeg/eeglab/eeglab_data.set"
    run_unmix("fit", recording, "-o", "out", "--eog", "EOG1")
    page = evaluate_in_browser("""
        const kurtosis = (card) => +all("[data-value]", card)[1].dataset.value;
        const card = all("article").sort((a, b) => kurtosis(b) - kurtosis(a))[0];
        card.scrollIntoView();
        all("input", card)[0].click();
        const box = all(".contour.red", card).at(-1).getBBox();
        return {
            peak: [box.x + box.width / 2, box.y + box.height / 2],
            marks: all("mark", card).map((mark) => mark.textContent),
            command: document.getElementById("command").innerText,
        };""")
    # The head has a radius of 500, and its nose points to negative y.
    assert abs(page["peak"][0]) < 100
    assert page["peak"][1] < -350
    assert page["marks"] == ["follows the eye channel"]

    run_in_shell(page["command"])
    before, after = (
        mne.io.read_raw(path, preload=True, verbose="error")
        .filter(1, 10, verbose="error")
        .get_data("FPz")[0]
        for path in (recording, page["command"].split()[-1])
    )
    blinks = before > before.max() / 3
    assert np.std(after[blinks]) + abs(np.mean(after[blinks])) < 0.2 * np.mean(before[blinks])
