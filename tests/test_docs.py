"""The examples and links in the manual."""

import json
import re
from pathlib import Path

import pytest

from delegate_verify import Context, Envelope, Facts, verify
from delegate_verify.contract.load import load_contract
from delegate_verify.contract.model import ProjectFile
from delegate_verify.contract.settings import Settings, load_settings
from delegate_verify.report.rules import Language
from delegate_verify.support.documents import parse_yaml
from tests.core.scene import run_python

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(language, *pages):
    texts = [(ROOT / page).read_text() for page in pages]
    return [block for text in texts for block in re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize(
    "example", examples("yaml", "README.md", "docs/contract.md", "docs/checks.md", "docs/goals.md")
)
def test_a_contract_example_is_valid(example):
    assert load_contract(example, "the example", ProjectFile).verify


@pytest.mark.parametrize("example", examples("yaml", "docs/settings.md", "docs/ledger.md", "docs/judge.md"))
def test_a_settings_example_is_valid(example):
    assert load_settings(parse_yaml(example)) != Settings()


def test_every_setting_is_documented():
    assert re.findall(r"^\| `(\w+)`", (ROOT / "docs/settings.md").read_text(), re.M) == list(Settings.model_fields)


@pytest.mark.parametrize("example", examples("python", "docs/api.md", "docs/extending.md"))
def test_a_python_example_runs(example, tmp_path):
    done = run_python(example, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(("heading", "kind"), [("Context", Context), ("Facts", Facts)])
def test_the_reference_names_only_real_attributes(heading, kind):
    section = (ROOT / "docs/api.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    names = {name for cell in re.findall(r"^\| (`.*?) \|", section, re.M) for name in re.findall(r"`(\w+)", cell)}
    assert len(names) > 10
    assert names <= {*dir(kind), *kind.__dataclass_fields__}


def test_the_tutorials_run_ends_as_it_says():
    (run,) = map(json.loads, examples("json", "docs/tutorial.md"))
    reworded, sent = run | {"final_message": "Voilà."}, run | {"events": [run["events"][0] | {"ok": True}]}
    assert [verify(one).standing for one in (run, reworded, sent)] == ["failure", "failure", "unconfirmed"]


def test_the_example_language_is_valid(tmp_path):
    (tmp_path / "es.toml").write_text(examples("toml", "docs/extending.md")[-1])
    for rule in (rule for rows in Language(tmp_path / "es.toml").rules.values() for rule in rows):
        assert [bool(rule.pattern.search(text.lower())) for text in (rule.example, rule.counterexample)] == [
            True,
            False,
        ]


def test_the_example_envelope_is_whole():
    (example,) = map(json.loads, examples("json", "docs/envelope.md"))
    assert Envelope.model_validate(example).to_dict() == example


def test_the_example_run_is_caught():
    (run,) = map(json.loads, examples("json", "docs/runs.md"))
    assert verify(run).status == "failure"


def test_the_readme_shows_the_real_verdict_on_the_example_run():
    run, shown = map(json.loads, examples("json", "docs/tutorial.md", "README.md"))
    envelope = verify(run).to_dict()
    assert {key: envelope[key] for key in shown} == shown
