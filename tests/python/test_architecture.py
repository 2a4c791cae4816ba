"""Dependencies follow the order of the layers in docs/architecture.md."""

import re
import subprocess
from pathlib import Path

import pytest

import unmix

ROOT = Path(__file__).parents[2]
FIRST_CELLS = re.findall(r"^\| (`src/.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.M)
# From the highest layer to the lowest.
LAYERS = re.findall(r"`src/(\w+)/`", " ".join(FIRST_CELLS))


def find_included_layers(directory):
    """Yields each file's path with each layer that it includes from."""
    for path in (ROOT / directory).rglob("*"):
        if path.suffix in {".cpp", ".cu", ".h"}:
            for name in re.findall(r'^#include "(\w+)/', path.read_text(), re.MULTILINE):
                if name in LAYERS:
                    yield str(path.relative_to(ROOT)), name


def list_symbols(object_path, kinds):
    lines = subprocess.check_output(["nm", "--demangle", object_path], text=True).splitlines()
    return {
        match[2]
        for line in lines
        if (match := re.match(r"\w* +(\w) (.*)", line)) and match[1] in kinds
    }


def test_every_source_file_is_in_a_listed_layer():
    assert sorted(path.name for path in (ROOT / "src").iterdir()) == sorted(
        [*LAYERS, "CMakeLists.txt"]
    )


@pytest.mark.parametrize("layer", LAYERS)
def test_no_include_points_upward(layer):
    higher_layers = LAYERS[: LAYERS.index(layer)]
    assert [edge for edge in find_included_layers(f"src/{layer}") if edge[1] in higher_layers] == []


def test_no_call_points_upward():
    """Object files show the calls through public headers, which belong to no layer."""
    directory = Path(unmix.__file__).parents[2] / "src/CMakeFiles/unmix.dir"
    if not directory.is_dir():
        pytest.skip("the package is not in a build directory")
    pattern = re.compile(f"(?:Unity/unity_)?({'|'.join(LAYERS)})[_/]")
    objects = {
        path: LAYERS.index(match[1])
        for path in directory.rglob("*.o")
        if (match := pattern.match(path.relative_to(directory).as_posix()))
    }
    assert set(objects.values()) == set(range(len(LAYERS)))
    defined_in = {
        name: index for path, index in objects.items() for name in list_symbols(path, "TDBR")
    }
    upward_calls = [
        (LAYERS[index], name)
        for path, index in objects.items()
        for name in list_symbols(path, "U")
        if defined_in.get(name, index) < index
    ]
    assert not upward_calls, upward_calls


@pytest.mark.parametrize("directory", ["cli", "python/bindings", "include"])
def test_front_ends_use_only_public_headers(directory):
    assert list(find_included_layers(directory)) == []
