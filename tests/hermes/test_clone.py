"""What later Hermes versions need of the repository that `hermes plugins install` clones."""

import re
import tomllib

import pytest
from rich.errors import MarkupError
from rich.markup import render

from tests.sources import ROOT, output_of

QUOTED_CHARACTERS = 60


def breaks_rich(line):
    try:
        render(line.strip()[:QUOTED_CHARACTERS])
    except MarkupError:
        return True
    return False


def test_no_line_would_crash_the_report_of_the_install_scan():
    """Hermes quotes the start of each line that it flags, and prints the report as Rich markup."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is no checkout")
    lines = output_of("git", "grep", "-I", "--line-number", "--fixed-strings", "[/", cwd=ROOT).split("\n")
    assert [line for line in lines if breaks_rich(line.split(":", 2)[-1])] == []


def test_the_project_asks_hermess_package_manager_for_nothing_but_what_it_runs_on():
    """It locks the project in one workspace with Hermes, whose own pins of ruff and the like then bind any group."""
    document = tomllib.loads((ROOT / "pyproject.toml").read_text())
    project = document["project"]
    extras = [line for lines in project["optional-dependencies"].values() for line in lines]
    assert "dependency-groups" not in document
    assert not [line for line in project["dependencies"] + extras if re.match(r"hermes[-_.]agent", line)]
