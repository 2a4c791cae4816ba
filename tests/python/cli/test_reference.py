"""docs/cli.md and --help list the same commands and options."""

import re
from pathlib import Path

from command import run_unmix

REFERENCE = (Path(__file__).parents[3] / "docs" / "cli.md").read_text()


def parse_help_options(command):
    heads = re.findall(r"^ +(-\S+)", run_unmix(command, "--help").stdout, re.MULTILINE)
    return {name for head in heads for name in head.split(",")}


def parse_section_options(title):
    section = re.split(r"^## ", REFERENCE.split(f"\n## {title}\n")[1], flags=re.MULTILINE)[0]
    first_cells = re.findall(r"^\| (`-.*?) \|", section, re.MULTILINE)
    return set(re.findall(r"`(-[\w-]+)", " ".join(first_cells)))


def test_each_command_has_a_section_with_its_options():
    commands = re.findall(r"^  (\w+)  ", run_unmix("--help").stdout, re.MULTILINE)
    assert sorted(commands) == sorted(re.findall(r"^\| \[`(\w+)`\]", REFERENCE, re.MULTILINE))
    shared = parse_section_options("Every command") | parse_section_options("Reading")
    assert shared <= parse_help_options("fit")
    for command in commands:
        assert parse_help_options(command) - shared == parse_section_options(command), command
