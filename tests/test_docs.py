"""Checks that the manual's links lead somewhere, that its examples work, and that its tables match the code."""

import json
import re
import tomllib
from pathlib import Path

import pytest

import delegate_verify
from delegate_verify import Context, Contract, Facts, Verifier, verify
from delegate_verify.contract.load import load_contract
from delegate_verify.contract.model import ProjectFile
from delegate_verify.contract.settings import Settings, load_settings
from delegate_verify.report.rules import Language
from delegate_verify.support.documents import parse_yaml
from tests.core.scene import run_python
from tests.judge.scripted import met, verdict

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
RELEASED = json.loads((ROOT / "tests/released/released.json").read_text())["surface"]


def read(page):
    return (ROOT / page).read_text()


def section(page, heading):
    """Returns the text under a second-level heading."""
    return read(page).split(f"\n## {heading}\n")[1].split("\n## ")[0]


def examples(language, *pages):
    """Returns the fenced code blocks in that language."""
    text = "\n".join(read(page) for page in pages)
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S)


def anchors(page):
    """Returns the anchor that GitHub gives each heading."""
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def names_by_row(text):
    """Returns, for each row of a table, the names that its first cell has in backticks."""
    first_cells = re.findall(r"^\| (`.*?) \|", text, re.M)
    return [re.findall(r"`(\w+)", cell) for cell in first_cells]


def quoted_chat_line(page):
    """Returns the page's block quotation as one line."""
    return " ".join(re.findall(r"^> (.*)", read(page), re.M))


def without_ids(text):
    return re.sub(r"dv_\w+", "ID", text)


def example_run():
    """Returns the manual's recorded run, in which a mail is refused."""
    (text,) = examples("json", "docs/commands.md")
    return json.loads(text)


def chat_line_for(verifier, run, folder):
    """Plays a recorded run as a live delegation, and returns the first line that the user gets."""
    delegation = verifier.begin(run["goal"], cwd=folder, parent="chat")
    delegation.attach(folder)
    for event in run["events"]:
        delegation.record(event)
    delegation.finish(run["final_message"])
    return verifier.notice("chat").splitlines()[0]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            assert anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_links_to_every_page():
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in read("README.md")] == []


@pytest.mark.parametrize("example", examples("yaml", "docs/contract.md"))
def test_a_contract_example_is_valid(example):
    assert load_contract(example, "the example", ProjectFile) != ProjectFile()


@pytest.mark.parametrize("example", examples("yaml", "docs/settings.md", "docs/judge.md"))
def test_a_settings_example_is_valid(example):
    assert load_settings(parse_yaml(example)) != Settings()


@pytest.mark.parametrize("example", examples("python", "docs/api.md", "docs/extending.md"))
def test_a_python_example_runs(example, tmp_path):
    done = run_python(example, cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_example_language_is_valid(tmp_path):
    (tmp_path / "es.toml").write_text(examples("toml", "docs/extending.md")[-1])
    rules = [rule for category in Language(tmp_path / "es.toml").rules.values() for rule in category]
    assert rules
    for rule in rules:
        assert rule.pattern.search(rule.example.lower())
        assert not rule.pattern.search(rule.counterexample.lower())


def test_every_setting_is_documented():
    assert [name for (name,) in names_by_row(read("docs/settings.md"))] == list(Settings.model_fields)


def test_every_contract_field_is_documented():
    assert {name for (name,) in names_by_row(section("docs/contract.md", "Fields"))} == set(Contract.model_fields)


def test_every_released_command_is_documented():
    commands = {name.split()[1] for name in RELEASED if name.startswith("delegate-verify ")}
    rows = names_by_row(section("docs/commands.md", "On the command line"))
    assert commands <= {name for row in rows for name in row}


def test_every_exported_name_is_documented():
    text = read("docs/api.md") + read("docs/extending.md")
    assert [name for name in delegate_verify.__all__ if not re.search(rf"\b{name}\b", text)] == []


@pytest.mark.parametrize("kind", [Context, Facts])
def test_the_reference_names_each_released_attribute_and_only_real_ones(kind):
    names = {name for row in names_by_row(section("docs/api.md", kind.__name__)) for name in row}
    assert set(RELEASED[kind.__name__.lower()]) <= names <= {*dir(kind), *kind.__dataclass_fields__}


def test_the_layer_table_agrees_with_the_import_rules():
    contracts = tomllib.loads(read("pyproject.toml"))["tool"]["importlinter"]["contracts"]
    (layers,) = [contract["layers"] for contract in contracts if contract["type"] == "layers"]
    assert names_by_row(section("docs/architecture.md", "Layers")) == [re.findall(r"\w+", layer) for layer in layers]


def test_the_example_envelope_is_the_real_verdict_on_the_example_run():
    shown = json.loads(examples("json", "docs/verdicts.md")[-1])
    assert verify(example_run()).to_dict() | {"id": shown["id"]} == shown


def test_the_readme_quotes_a_real_failure(tmp_path):
    run = example_run() | {"goal": "Email Dana the agenda"}
    assert without_ids(chat_line_for(Verifier(), run, tmp_path)) == without_ids(quoted_chat_line("README.md"))


def test_the_commands_page_quotes_a_real_receipt(tmp_path):
    mails = [
        {"kind": "other", "tool": "gmail_send", "args": {"to": address}, "ok": True, "output": "sent"}
        for address in ("ap@acme.com", "ap@birch.com")
    ]
    run = {"goal": "Mail the reminders", "final_message": "Sent.", "events": mails}
    ruling = verdict(met("Mail the reminders", "c1", "sent"))
    verifier = Verifier({"notices": "all", "drafting": False}, ask=lambda question: ruling)
    assert without_ids(chat_line_for(verifier, run, tmp_path)) == without_ids(quoted_chat_line("docs/commands.md"))
