"""Runs the examples of README.md and docs/, a page at a time and from top to bottom.

They may use the names and files that are made here. A block whose language is followed by what it
needs, as in ```sh needs-gpu, is excluded.
"""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import mne
import numpy as np
import pytest
import soundfile

import unmix

pytestmark = pytest.mark.filterwarnings("ignore::unmix.FindingWarning")

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CHANNELS = ["Fp1", "Fp2", "Cz", "T7", "T8", "Oz"]

CPP_PROGRAM = """
#include <unmix/unmix.h>
#include <iostream>
{includes}
int main() {{
  const unmix::RecordingPtr recording = unmix::read_recording("data.csv");
  const unmix::Index n_samples = recording->n_samples(), n_channels = recording->n_channels();
  std::vector<float> values(n_samples * n_channels);
  unmix::copy_to_array(*recording, values.data(),
      unmix::ArrayLayout::interleaved(unmix::ValueType::float32, n_samples, n_channels));
  {blocks}
}}
"""


def extract_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def extract_commands(page):
    """The other lines of a shell block install and build, which `make check-dist` tries."""
    lines = "".join(extract_blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith("unmix ")]


def parametrize_pages(pages):
    return pytest.mark.parametrize("page", list(pages), ids=lambda page: page.name)


def run_command(line):
    function = f'unmix() {{ {shlex.quote(sys.executable)} -m unmix "$@"; }}'
    process = subprocess.run(["bash", "-c", f"{function}; {line}"], capture_output=True, text=True)
    assert process.returncode == 0, f"{line}\n{process.stderr}"


@pytest.fixture
def data(monkeypatch, tmp_path):
    """80 s of six channels at 128 Hz, which are also in the files of the working directory."""
    rng = np.random.default_rng(0)
    sources = rng.laplace(size=(10_240, 6))
    data = sources @ (np.eye(6) + np.tril(rng.uniform(0.5, 1, (6, 6)), -1)).T
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(unmix.__file__).parents[1]))
    np.save("data.npy", data)
    np.savetxt("data.csv", data, "%.6f", ",", header=",".join(CHANNELS), comments="")
    run_command("unmix convert data.csv --rate 128 -o session.edf")
    for name, source in zip("ab", sources.T, strict=False):
        soundfile.write(f"{name}.wav", source / 20, 8000)
    return data


@parametrize_pages(page for page in PAGES if extract_blocks(page, "python"))
def test_python_examples_run(page, data):
    raw = mne.io.RawArray(1e-5 * data.T, mne.create_info(CHANNELS, 128, "eeg"), verbose="error")
    names = {"np": np, "unmix": unmix, "X": data, "ica": unmix.ICA().fit(data)}
    names |= {"held_out": data[::2], "is_artefact": data[:, 0] > 5}
    names["raw"] = raw.set_montage("colin27_1020", verbose="error")
    for block in extract_blocks(page, "python"):
        exec(block, names)


@parametrize_pages(page for page in PAGES if extract_commands(page))
@pytest.mark.usefixtures("data")
def test_shell_examples_run(page):
    for line in extract_commands(page):
        run_command(line)


@pytest.mark.usefixtures("data")
def test_cpp_examples_run():
    """All blocks make one program, in which each has a scope of its own."""
    build = Path(unmix.__file__).parents[2]
    if not (build / "tests").exists():
        pytest.skip("this needs the build of `make test`")
    entries = json.loads((build / "compile_commands.json").read_text())
    (command,) = (item["command"] for item in entries if "consumer.dir" in item["command"])
    compiler = shlex.split(command.partition(" -o ")[0])

    text = "".join(f"{{\n{block}}}\n" for page in PAGES for block in extract_blocks(page, "cpp"))
    include = re.compile("^#include.*\n", re.MULTILINE)
    program = CPP_PROGRAM.format(
        includes="".join(include.findall(text)), blocks=include.sub("", text)
    )
    Path("examples.cpp").write_text(program)
    library = [f"-L{build}/src", f"-Wl,-rpath,{build}/src", "-lunmix"]
    subprocess.run([*compiler, "-O0", "-w", "examples.cpp", *library, "-o", "examples"], check=True)
    subprocess.run(["./examples"], check=True)


def extract_anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@parametrize_pages([*PAGES, ROOT / "CONTRIBUTING.md"])
def test_link_targets_exist(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in extract_anchors(target)
