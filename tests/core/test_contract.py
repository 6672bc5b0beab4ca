import json
import re
from pathlib import Path

import jsonschema
import pytest

import delegate_verify
from delegate_verify import Contract, ContractError, Task, Verifier, verify
from delegate_verify.contract.argument import ARGUMENT_SCHEMA, PARENT_GUIDE
from delegate_verify.contract.load import load_contract
from delegate_verify.schemas import generated_files, project_file_schema
from delegate_verify.support.text import count_tokens
from tests.core.scene import codes

EVERY_FIELD = {
    "profile": "code",
    "outcome": "Refunds work.",
    "output_schema": {"type": "object", "required": ["refunds"], "properties": {"refunds": {"type": "integer"}}},
    "sentinel": "NOTHING",
    "max_result_tokens": 900,
    "constraints": {
        "working_directory": "/srv/shop",
        "git_branch": "refunds",
        "file_path_convention": "absolute",
        "code_style": "project-configured",
        "max_file_size_mb": 2,
        "rules": ["Keep prices in cents."],
    },
    "boundaries": {"allow": ["src/**"], "deny": ["src/secret/**"]},
    "stop_when": ["The API must change.", {"path": "db/**"}, {"command": "git push *"}],
    "verify": [
        {"type": "file", "path": "notes.md", "sections": ["Why"], "contains": ["cents"], "format": "markdown"},
        {"type": "count", "at": "refunds", "min": 3, "unique_by": "id"},
        {"type": "covers", "items": ["Visa", "Amex"]},
        {"type": "command", "command": "make check", "when_changed": "*.py"},
        {"type": "http", "url": "http://localhost:9/ready", "status": 204},
        {"type": "git", "pushed": True},
        {"type": "process", "name": "gunicorn", "port": 8001},
    ],
    "sticky": True,
}
SHORTHANDS = [
    ({"boundaries": "src/**, my docs/"}, {"boundaries": {"allow": ["src/**", "my docs/"]}}),
    (
        {"boundaries": ["src/**", "Leave the tests alone."]},
        {"boundaries": {"allow": ["src/**"]}, "constraints": {"rules": ["Leave the tests alone."]}},
    ),
    ({"verify": "make test"}, {"verify": [{"type": "command", "command": "make test"}]}),
    ({"verification": ["make test"]}, {"verify": [{"type": "command", "command": "make test"}]}),
    ({"constraints": "Be brief."}, {"constraints": {"rules": ["Be brief."]}}),
    ({"constraints": ["Be brief.", {"git_branch": "a"}]}, {"constraints": {"git_branch": "a", "rules": ["Be brief."]}}),
    ({"boundaries": ["src/**"]}, {"boundaries": {"allow": ["src/**"]}}),
    ({"boundaries": {"deny": "db/**"}}, {"boundaries": {"deny": ["db/**"]}}),
    ({"stop_when": "Ask first."}, {"stop_when": [{"text": "Ask first."}]}),
    ({"verify": {"type": "covers", "items": 7}}, {"verify": [{"type": "covers", "items": ["7"]}]}),
]


def test_the_brief_tells_the_child_every_term():
    brief = Verifier().begin("Add refunds.", EVERY_FIELD).brief
    terms = [
        "Refunds work.", '{"refunds":1}', "NOTHING", "900", "/srv/shop", "branch refunds", "absolute", "code style",
        "2 MB", "cents.", "src/**", "src/secret/**", "API must change", "db/**", "git push *", "notes.md", "Why",
        "at least 3", "Amex", "make check", "/ready", "pushed", "gunicorn", "8001", "run the tests", "honest failure",
    ]  # fmt: skip
    assert [term for term in terms if term not in brief] == []


@pytest.mark.parametrize(("short", "long"), SHORTHANDS)
def test_shorthands(short, long):
    assert Contract.model_validate(short).written() == long


def test_empty_fields_count_as_left_out():
    assert Contract.model_validate({"outcome": "", "profile": None, "output_schema": None}).written() == {}


@pytest.mark.parametrize(
    ("contract", "words"),
    [
        ({"verfy": []}, ["'verfy'", "'verify'"]),
        ({"constraints": {"git_brnch": "a"}}, ["constraints", "'git_brnch'", "'git_branch'"]),
        ({"verify": [{"type": "covres", "items": "a"}]}, ["verify[0]", "'covres'", "'covers'"]),
        ({"verify": ["ls", {"type": "file", "path": "a", "section": "b"}]}, ["verify[1]", "'sections'"]),
        ({"verify": [{"type": "file"}]}, ["verify[0].path", "required"]),
        ({"verify": [{"path": "a"}]}, ["no 'type'"]),
        ({"verify": [{"type": "count", "at": "a"}]}, ["'equals'"]),
        ({"verify": [{"type": "count", "min": 5, "max": 2}]}, ["no number"]),
        ({"verify": [{"type": "http", "url": "file:///etc/hosts"}]}, ["verify[0].url", "http://"]),
        ({"verify": [{"type": "http", "url": "http://a", "status": "fine"}]}, ["status", "'fine'"]),
        ({"verify": [{"type": "git"}]}, ["'committed'"]),
        ({"verify": [{"type": "process"}]}, ["'port'"]),
        ({"max_result_tokens": "few"}, ["max_result_tokens", "'few'"]),
        ({"profile": "reveiw"}, ["'reveiw'", "'review'"]),
        ({"output_schema": {"type": "list"}}, ["output_schema", "$.type"]),
        ({"output_schema": {"pattern": "("}}, ["output_schema", "pattern"]),
        ({"allow_commands": ["rm *"]}, ["'allow_commands'"]),
        ({"checks": {"claim": "off"}}, ["'checks'"]),
        ({"waive": {"tests": "no"}}, ["'tests'"]),
        ({"constraints": {"git_branch": "feature/*"}}, ["git_branch", "one branch"]),
        ({"stop_when": [{}]}, ["stop_when[0]"]),
        ('{"verify": [', ["line 1"]),
        (["a"], ["mapping"]),
    ],
)
def test_a_refusal_names_the_field_and_the_nearest_valid_one(contract, words):
    with pytest.raises(ContractError) as refusal:
        Verifier().begin("Do it.", contract)
    assert [word for word in words if word not in str(refusal.value)] == []


@pytest.mark.parametrize(
    "call",
    [
        {"contract": '{"constraints": {"rules": "No emoji."}}'},
        {"arguments": {"constraints": ["No emoji."]}},
        {"goal": "Write.\n\n```contract\nconstraints: No emoji.\n```\n"},
        {"context": '~~~contract\n{"constraints": "No emoji."}\n~~~'},
    ],
)
def test_every_way_of_passing_a_contract(call):
    delegation = Verifier().begin(**{"goal": "Write."} | call)
    assert "No emoji." in delegation.brief
    assert (delegation.goal, delegation.context) == ("Write.", "")


def test_one_bad_task_refuses_the_batch_and_leaves_nothing_sticky():
    verifier = Verifier()
    tasks = [Task("a", {"constraints": "Whisper.", "sticky": True}), Task("b", {"profil": "code"})]
    with pytest.raises(ContractError, match="task 2"):
        verifier.begin_batch(tasks, parent="chat")
    assert "Whisper" not in verifier.begin("c", parent="chat").brief


def test_the_report_block_is_asked_for_unless_there_is_a_schema_or_the_profile_is_loose():
    briefs = [Verifier().begin("a", one).brief for one in (None, {"profile": "loose"}, {"output_schema": True})]
    assert ["files_changed" in brief for brief in briefs] == [True, False, False]


def test_the_token_budgets_hold(repo):
    child = repo.child()
    assert count_tokens(child.delegation.brief) <= 200
    assert count_tokens(json.dumps(ARGUMENT_SCHEMA)) <= 400
    report = "Blue would suit it."
    assert count_tokens(child.says(report).to_json()) - count_tokens(report) <= 100


def test_the_published_schemas_are_in_step_with_the_models():
    root = Path(__file__).parents[2]
    assert {name: (root / name).read_text() for name in generated_files()} == generated_files(), "run `make schemas`"


def test_the_schema_for_editors_admits_what_the_models_do_and_catches_typos():
    validator = jsonschema.Draft202012Validator(project_file_schema())
    for contract in [EVERY_FIELD, *(short for short, _ in SHORTHANDS)]:
        validator.validate(contract)
    assert not validator.is_valid({"verfy": []})
    assert not validator.is_valid({"verify": [{"type": "file", "paht": "a"}]})


class TestProfiles:
    def test_code_wants_a_test_run_after_the_last_edit(self):
        write = {"kind": "write", "path": "a.py", "ok": True}
        green = {"kind": "command", "command": "pytest", "exit_code": 0, "output": "2 passed in 0.1s"}
        red = green | {"exit_code": 1, "output": "1 failed, 1 passed in 0.1s"}
        docs = write | {"path": "a.md"}
        runs = [[write, green], [write, green, docs], [docs], [write], [green, write], [write, red]]
        statuses = [
            verify({"final_message": "Over to you.", "events": run}, {"profile": "code"}).status for run in runs
        ]
        assert statuses == ["success"] * 3 + ["failure"] * 3

    def test_review_wants_findings_and_no_changes(self, repo):
        finding = {"file": "README.md", "line": 1, "body": "Terse."}
        assert repo.child({"profile": "review"}).says("[]").status == "success"
        assert repo.child({"profile": "review"}).run("cat README.md").says(json.dumps([finding])).status == "success"
        assert "output_schema" in codes(repo.child({"profile": "review"}).says(json.dumps([finding] * 11)))
        assert codes(repo.child({"profile": "review"}).write("README.md").says("[]")) == ["profile.no_changes"]

    def test_research_wants_every_source_opened(self):
        search = {"kind": "other", "tool": "search", "ok": True, "output": "https://tides.example/a"}
        fetch = {"kind": "fetch", "url": "https://tides.example/a", "status": 200, "ok": True}
        run = {"final_message": "Tides lag the moon. Source: https://tides.example/a"}
        assert verify(run | {"events": [search]}, {"profile": "research"}).status != "success"
        assert verify(run | {"events": [search, fetch]}, {"profile": "research"}).status == "success"


def test_a_tasks_contract_adds_to_the_batchs():
    task = Task("Do it.", {"boundaries": "src/**"}, shared={"boundaries": {"deny": "src/keys/**"}})
    brief = Verifier().begin_batch([task])[0].brief
    assert "Never change: src/keys/**" in brief
    assert "Change only: src/**" in brief


def test_every_contract_that_a_parent_is_shown_is_valid():
    skill = (Path(delegate_verify.__file__).parent / "skills/delegate-well/SKILL.md").read_text()
    for text in (ARGUMENT_SCHEMA["description"], PARENT_GUIDE, skill):
        starts = [match.start() for match in re.finditer(r'(?<!": )(?<!":)(?<!\[)\{"', text)]
        assert len(starts) >= 2
        for start in starts:
            load_contract(json.JSONDecoder().raw_decode(text, start)[0], "the example", Contract)
