import codecs
import json
import os

import pytest

from delegate_verify import ContractError, InputError, Verifier, limits, verify
from delegate_verify.contract.settings import load_settings
from tests.core.scene import codes, put

FILE = ".delegate-verify.yaml"
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
MERGES = "a0: &a0 {k: v}\n" + "".join(f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 60))
CYCLE = {}
CYCLE["outcome"] = CYCLE


@pytest.mark.parametrize(
    ("contract", "cause"),
    [
        (ALIASES, "aliases expanded"),
        (MERGES, "aliases expanded"),
        ("outcome: &a " + "x" * 100_000 + "\nconstraints: [" + "*a," * 100 + "]", "aliases expanded"),
        ("&a [*a]", "nested"),
        ("[" * 100_000, "nested"),
        ('{"a":' * 100_000, "nested"),
        (CYCLE, "nested"),
        ("x" * 2_000_000, "1 MiB"),
        ({"verify": ["ls"] * 501}, "500"),
        ({"boundaries": "*a" * 30}, "wildcards"),
        ({"verify": {"type": "file", "path": "a\0b"}}, "NUL"),
        ("!!python/object/apply:os.getcwd []", "YAML"),
        ("outcome: a\noutcome: b", "duplicate key"),
        ("outcome:\xa0a\nsentinel: b", "no-break space"),
        ("sticky: !!bool maybe", "not valid YAML"),
        ('outcome: "\\U99999999"', "not valid YAML"),
        ("max_result_tokens: 0x" + "f" * 5_000, "too large"),
        ("boundaries: [*.py]", "put quotes"),
        ("```yaml\noutcome: a\n```", "Markdown fence"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_contract_past_a_limit_is_refused_with_the_cause(contract, cause):
    with pytest.raises(ContractError, match=cause):
        Verifier().begin("Go.", contract)


@pytest.mark.parametrize(
    "report",
    [
        "[" * 50_000 + "]" * 50_000,
        "{" * 50_000,
        '{"a":' * 20_000,
        '["' * 50_000,
        "[] " * 30_000 + "x",
        "```\n" * 20_000,
        "1" * 10_000,
    ],
    ids=lambda value: value[:6],
)
def test_a_hostile_answer_fails_its_schema(report):
    assert verify({"final_message": report}, {"output_schema": {"type": "object"}}).status == "failure"


@pytest.mark.parametrize(
    ("schema", "cause"),
    [({"$ref": "#"}, "refers to itself"), ({"pattern": "^(a+)+$"}, "`pattern`"), ({"$ref": "#/nowhere"}, "nowhere")],
)
def test_a_schema_that_cannot_be_decided_says_why(schema, cause, monkeypatch):
    monkeypatch.setattr(limits, "SCHEMA_SECONDS", 1 if "pattern" in schema else 30)
    envelope = verify({"final_message": json.dumps("a" * 40 + "!")}, {"output_schema": schema})
    assert (envelope.status, codes(envelope)) == ("partial", [])
    assert cause in envelope.errors[0]


def test_lone_surrogates_anywhere(repo):
    odd = "a\ud800b"
    child = repo.child({"outcome": odd, "verify": {"type": "covers", "items": odd}}, goal=odd, context=odd, parent=odd)
    child.delegation.record({"kind": "command", "command": f"echo {odd}", "output": odd, "cwd": odd})
    envelope = child.says(f'{odd}\n["\\ud800"]')
    assert (envelope.errors, envelope.warnings, envelope.result.data) == ([], [], ["\ufffd"])
    assert Verifier().find(envelope.id).to_json().encode() == envelope.to_json().encode()


def test_a_device_or_pipe_in_place_of_a_file(repo, home):
    home.mkdir()
    os.mkfifo(home / "config.yaml")
    with pytest.raises(InputError, match="not a regular file"):
        load_settings()
    (repo.path / FILE).symlink_to("/dev/zero")
    with pytest.raises(ContractError, match="not a regular file"):
        repo.child()


def test_too_many_events_are_a_gap_and_no_accusation(monkeypatch):
    monkeypatch.setattr(limits, "EVENTS", 2)
    delegation = Verifier().begin("Run the tests.")
    for command in ("ls", "ls", "pytest"):
        delegation.record({"kind": "command", "command": command, "exit_code": 0})
    envelope = delegation.finish("All tests pass.")
    assert (envelope.status, codes(envelope)) == ("partial", [])


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        ({}, "final_message"),
        ([], "mapping"),
        ({"final_message": "", "events": [{"kind": "wrte"}]}, r"events\[0\].kind"),
    ],
)
def test_a_bad_run_names_the_field(run, cause):
    with pytest.raises(InputError, match=cause):
        verify(run)


TEXT = "# Rules\nconstraints:\n  rules: [Write café.]\n"


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + TEXT.encode(),
        TEXT.encode("utf-16"),
        TEXT.encode("utf-16-be"),
        TEXT.encode("cp1252"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        f"---\n{TEXT}---\n".encode(),
        '{\n\t"constraints": "Write café."\n}'.encode(),
    ],
)
def test_a_project_file_as_people_save_it(repo, saved):
    put(repo.path, {FILE: saved})
    assert "- Write café.\n" in repo.child().delegation.brief


@pytest.mark.parametrize("keywords", [{"type": []}, {"anyOf": 3}])
def test_what_only_an_early_draft_admits_still_gets_a_brief(keywords):
    schema = {"$schema": "http://json-schema.org/draft-03/schema#"} | keywords
    assert "draft-03" in Verifier().begin("Count.", {"output_schema": schema}).brief
