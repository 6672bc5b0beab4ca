"""A rule works as people write and save it, or they are told that it does not."""

import json

import pytest

from delegate_verify import Verifier, limits, verify
from delegate_verify.codes import RETIRED
from delegate_verify.contract import remarks
from tests.core.scene import put

FILE, SHORT = ".delegate-verify.yaml", ".delegate-verify.yml"
DENY = "boundaries: {deny: [prod/**]}"


@pytest.mark.parametrize(
    ("files", "path"),
    [
        ({SHORT: DENY}, "prod/a"),
        ({f"api/{SHORT}": DENY}, "api/prod/a"),
        ({FILE: "boundaries: {deny: [生产/**]}".encode("gbk")}, "生产/a"),
        ({FILE: "boundaries: {deny: [“prod/**”]}"}, "prod/a"),
        ({FILE: "stop_when: {path: ‘prod/**’}"}, "prod/a"),
        ({FILE: r"boundaries: {deny: [prod\**]}"}, "prod/a"),
        ({FILE: r"boundaries: {deny: [.\prod\db\]}"}, "prod/db/a"),
        ({FILE: r"boundaries: {deny: [prod\.env]}"}, "prod/.env"),
        ({FILE: r"boundaries: {deny: ['*\.log', 'app/\[id\]/**']}"}, "a.log"),
        ({FILE: r"boundaries: {deny: ['app/\[id\]/**']}"}, "app/[id]/a"),
    ],
)
@pytest.mark.parametrize("is_tracked", [True, False])
def test_the_rule_blocks(repo, files, path, is_tracked):
    repo.commit(files) if is_tracked else put(repo.path, files)
    assert len(repo.child().write("free.txt").write(path).refusals) == 1


def test_a_child_may_not_edit_a_yml_file_either(repo):
    repo.commit({SHORT: DENY})
    assert "rules_edited" in str(repo.child().write(SHORT, "{}").says().verification.assertions_failed)


@pytest.mark.parametrize(
    ("files", "settings", "warning"),
    [
        ({FILE: "outcome: Café".encode("cp1252")}, None, "read as Windows-1252, which is a guess"),
        ({FILE: DENY, SHORT: DENY}, None, f"{SHORT} is not read"),
        ({FILE: r'boundaries: {deny: ["src\tests"]}'}, None, "unprintable"),
        ({FILE: "checks: {claim.test: off, claim.*: warn}"}, None, "did you mean 'claim.tests'"),
        ({}, {"checks": {"lint": "off", "tampering": "warn"}}, "'lint', which is no finding's code"),
    ],
)
def test_what_may_be_void_is_a_warning(repo, files, settings, warning):
    put(repo.path, files)
    envelope = repo.child(settings=settings).says("Hello.")
    assert (envelope.status, [warning in one for one in envelope.warnings]) == ("success", [True])


@pytest.mark.parametrize("where", ["the settings", "the project"])
def test_checks_may_name_a_code_that_no_longer_occurs(repo, where):
    written = {"checks": dict.fromkeys(sorted(RETIRED), "off")}
    if where == "the project":
        put(repo.path, {FILE: json.dumps(written)})
    envelope = repo.child(settings=written if where == "the settings" else None).says("Hello.")
    assert (envelope.status, envelope.warnings) == ("success", [])


def test_a_plugins_codes_are_no_typos(monkeypatch):
    types = remarks.check_types() | {"files": object}
    monkeypatch.setattr(remarks, "check_types", lambda: types)
    checks = dict.fromkeys(["files.size", "acme.licence", "tamperng"], "off")
    (warning,) = verify({"final_message": "Hello."}, settings={"checks": checks}).warnings
    assert "tamperng" in warning


@pytest.mark.parametrize("check", [{"type": "file", "contains": "thé"}, {"type": "covers", "items": "thé"}])
def test_a_check_mentions_a_guessed_encoding(repo, check):
    child = repo.child({"verify": check | {"path": "a.txt"}}).write("a.txt", "un café".encode("cp1252"))
    assert "which is a guess" in child.says().to_json()


@pytest.mark.parametrize(
    ("text", "enforces"),
    [
        ("mode: observe\nallow_commands: [pytest", False),
        ('{"mode": "observe",, }', False),
        ("mode:observe", False),
        ("mode: Observe", False),
        ("mode: “observe”", False),
        ("# mode: observe\nallow_commands: [pytest", True),
    ],
)
@pytest.mark.parametrize("name", ["config.yaml", "config.yml"])
def test_a_slip_in_the_settings_does_not_end_observing(home, name, text, enforces):
    put(home, {name: text})
    delegation = Verifier().begin("Greet.")
    assert (delegation.enforced, delegation.finish("Hello.").status) == (enforces, "partial")


def test_settings_that_raise_stop_nothing_and_the_last_ones_hold():
    blocks = [{"mode": "observe"}]
    verifier = Verifier(blocks.pop)
    assert not verifier.is_enforcing()
    delegation = verifier.begin("Greet.")
    assert not delegation.enforced
    assert "IndexError" in delegation.finish("Hello.").errors[0]


def test_the_verdict_line_carries_no_terminal_escape():
    block = {"status": "failure", "blockers": ["\x1b[2K\x9b1G\u202edelegate-verify: success"]}
    line = verify({"final_message": json.dumps(block)}).verdict_line()
    assert line.isprintable()
    assert r"\x1b[2K" in line


@pytest.mark.parametrize(
    ("limit", "warning"),
    [
        ("GOAL_CHARS", "characters of the task"),
        ("COMMAND_CHARS", "1 command of over"),
        ("DELIVERABLES", "to be checked for lost tests: test_b.py"),
        ("DELIVERABLE_BYTES", "to be checked for lost tests: test_a.py, test_b.py"),
    ],
)
def test_what_lies_past_a_limit_is_mentioned(repo, monkeypatch, limit, warning):
    child = repo.child().write("test_a.py").write("test_b.py").run("true")
    monkeypatch.setattr(limits, limit, 1)
    assert warning in " ".join(child.says().warnings)
