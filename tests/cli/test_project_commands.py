"""`init`, `trust`, `explain` and `schema`."""

import json
import shutil
import subprocess

import jsonschema
import pytest

from delegate_verify.support.documents import parse_yaml
from tests.core.scene import Child, codes

FILE = ".delegate-verify.yaml"


def lay_out(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def approvals(cli, *arguments):
    return {one["command"]: one["approved"] for one in cli("explain", "--json", *arguments).json()["commands"]}


def package(**scripts):
    return json.dumps({"scripts": scripts})


PROJECTS = {
    "python": (
        {"pyproject.toml": "[tool.pytest.ini_options]\n[tool.ruff.format]\n[tool.mypy]\n", "uv.lock": ""},
        ["uv run pytest -q", "uv run ruff check .", "uv run mypy .", "uv run ruff format --check ."],
    ),
    "virtualenv": (
        {"requirements.txt": "pytest\nblack", ".venv/bin/pytest": ""},
        [".venv/bin/pytest -q", "black --check ."],
    ),
    "unittest": ({"tests/test_a.py": "class A(unittest.TestCase): ..."}, ["python3 -m unittest discover -s tests"]),
    "node": (
        {"package.json": package(test="jest", lint="eslint .", format="prettier --check ."), "pnpm-lock.yaml": ""},
        ["pnpm test", "pnpm run lint", "pnpm run format"],
    ),
    "scripts that rewrite, watch or only fail": (
        {"package.json": package(test='echo "Error: no test specified"', lint="eslint --fix", typecheck="tsc --watch")},
        [],
    ),
    "go": ({"go.mod": "module x"}, ["go test ./...", "go vet ./...", 'test -z "$(gofmt -l .)"']),
    "rust": ({"Cargo.toml": ""}, ["cargo test", "cargo clippy", "cargo fmt --check"]),
    "make comes first": (
        {"Makefile": "lint := x\n.PHONY: test\nall test: deps\n\tgo test\nfmt:\n\tgofmt -w .\n", "Cargo.toml": ""},
        ["make test", "cargo clippy", "cargo fmt --check"],
    ),
    "just": (
        {"justfile": "test *args:\n  pytest\nlint file:\n  ruff\n@fmt-check:\n  x\n"},
        ["just test", "just fmt-check"],
    ),
    "two languages": ({"pytest.ini": "", "package.json": package(test="jest")}, ["pytest -q", "npm test"]),
    "django": ({"manage.py": "", "requirements.txt": "django"}, ["python3 manage.py test"]),
    "autotools": ({"Makefile": "check: all\n\t./run\n"}, ["make check"]),
    "a script for CI": ({"package.json": package(test="jest --watch", **{"test:ci": "jest"})}, ["npm run test:ci"]),
    "nothing": ({}, []),
}


@pytest.mark.parametrize("kind", PROJECTS)
def test_init_drafts_a_valid_file_from_what_the_project_uses(cli, project, kind, monkeypatch):
    monkeypatch.setattr("delegate_verify.cli.commands.init.missing_tool", lambda *_: None)
    files, commands = PROJECTS[kind]
    lay_out(project, files)
    assert cli("init").code == 0
    assert approvals(cli) == dict.fromkeys(commands, False)
    draft = (project / FILE).read_text()
    schema = json.loads((project / draft.splitlines()[0].partition("$schema=")[2]).read_text())
    jsonschema.validate(parse_yaml(draft) or {}, schema)
    assert len(draft.splitlines()) < 30


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Leaves on PATH only git, the shell, and programs given as `name=script`."""

    def install(**scripts):
        folder = tmp_path / "bin"
        folder.mkdir()
        for name in ("git", "sh"):
            (folder / name).symlink_to(shutil.which(name))
        for name, script in scripts.items():
            (folder / name).write_text(f"#!/bin/sh\n{script}\n")
            (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", str(folder))

    return install


@pytest.mark.parametrize(
    ("files", "programs", "kept", "missing"),
    [
        ({"pyproject.toml": "[tool.pytest]\n[tool.ruff]"}, ["pytest"], ["pytest -q"], "ruff"),
        (
            {"pyproject.toml": "[tool.pytest]\n[tool.ruff]", "uv.lock": 'name = "pytest"'},
            ["uv"],
            ["uv run pytest -q"],
            "ruff",
        ),
        ({"package.json": package(test="CI=1 jest", lint="eslint .")}, ["npm", "jest"], ["npm test"], "eslint"),
        ({"Makefile": "test:\n\t$(PY) t.py\nlint:\n\t@flake8 src\n"}, ["make"], ["make test"], "flake8"),
        ({"Cargo.toml": ""}, ["cargo", "cargo-fmt"], ["cargo test", "cargo fmt --check"], "cargo-clippy"),
        ({"go.mod": ""}, [], [], "go"),
    ],
)
def test_init_leaves_out_what_is_not_installed_and_runs_nothing_unasked(
    cli, project, installed, files, programs, kept, missing
):
    installed(**dict.fromkeys(programs, "echo > ran"))
    lay_out(project, files)
    assert f"{missing} is not installed" in cli("init").out
    assert list(approvals(cli)) == kept
    assert not (project / "ran").exists()


def test_init_tries_what_is_approved_and_keeps_red_tests(cli, project, installed):
    installed(pytest="exit 1", ruff="exit 1", mypy="no-such-python", black="exit 0")
    lay_out(project, {"requirements.txt": "pytest\nruff\nmypy\nblack"})
    assert "it fails already" in cli("init", "--yes").out
    assert approvals(cli) == {"pytest -q": True, "black --check .": True}


def test_doctor_names_a_missing_tool_and_a_void_rule(cli, project, installed, hosts, settings):
    installed(pytest="")
    settings("checks: {tamperng: off}")
    lay_out(project, {FILE: "verify: [pytest -q, cd web && ./check, ruff check ., All is well]"})
    found = [one["finding"] for one in cli("doctor", "--json").json()["diagnoses"] if one["state"] != "ok"]
    assert [one.split()[0] for one in found if "not installed" in one] == ["ruff"]
    assert "did you mean 'tampering'" in found[0]


def uncomment(draft):
    """Returns the draft with every example turned on, as its own comments say to do it."""
    schema_line, *lines = draft.splitlines()
    return "\n".join([schema_line, *(line.removeprefix("# ") for line in lines)])


@pytest.mark.parametrize(
    ("files", "programs"),
    [
        ({}, []),
        ({"package.json": package()}, []),
        ({"go.mod": ""}, []),
        ({"pyproject.toml": "[tool.pytest]\n[tool.ruff]"}, ["pytest"]),
    ],
)
def test_every_example_is_valid_once_uncommented(cli, project, installed, files, programs):
    installed(**dict.fromkeys(programs, ""))
    lay_out(project, files)
    cli("init")
    draft = uncomment((project / FILE).read_text())
    (project / FILE).write_text(draft)
    explanation = cli("explain", "--json").json()
    fields = {provision["field"] for provision in explanation["provisions"]}
    assert {"verify", "boundaries.deny", "stop_when", "constraints.rules"} <= fields
    assert explanation["warnings"] == []
    assert "before calling the tool: *send*" in explanation["brief"]
    jsonschema.validate(parse_yaml(draft), json.loads((project / ".delegate-verify.schema.json").read_text()))


@pytest.fixture
def errands(cli, tmp_path):
    """A folder with no git and no code, in which `init` has been run."""
    folder = tmp_path / "errands"
    folder.mkdir()
    return folder, cli("init", str(folder)).out


def test_the_starter_for_errands_turns_nothing_on_and_names_the_other_places_for_rules(errands, verifier):
    folder, output = errands
    assert parse_yaml((folder / FILE).read_text()) is None
    assert all(words in " ".join(output.split()) for words in ("`contract:`", "config.yaml", "in the chat"))
    child = Child(folder, verifier=verifier).use("send_email", to="jo@acme.test").write("Taxes/2026.txt")
    assert (child.refusals, child.says().status) == ([], "success")


def test_the_starter_for_errands_does_what_its_comments_say(errands, verifier):
    folder, _ = errands
    (folder / FILE).write_text(uncomment((folder / FILE).read_text()))

    def is_blocked(tool):
        return bool(Child(folder, verifier=verifier).use(tool).refusals)

    assert all(map(is_blocked, ["mcp__mail__send_email", "mcp_bank_pay_invoice", "calendar.delete_event", "pay"]))
    assert not any(map(is_blocked, ["mcp__mail__list_messages", "list_payments", "get_payment"]))
    assert Child(folder, verifier=verifier).write("Taxes/2026.txt").refusals
    assert codes(Child(folder, verifier=verifier).write("notes.md").says()) == []
    assert codes(Child(folder, verifier=verifier).write("quotes.csv", "firm\nAcme\n").says()) == ["count.short"]


@pytest.mark.parametrize("name", [FILE, ".delegate-verify.yml"])
def test_init_never_overwrites(cli, project, name):
    (project / name).write_text("# mine")
    assert cli("init", "--yes").code == 2
    assert (project / name).read_text() == "# mine"


def test_a_trusted_draft_is_rerun_only_for_a_change(cli, project, person, verifier):
    lay_out(project, {"Makefile": "test:\n\ttest -f wanted.c\n"})
    person("y\n")
    assert "Approve them?" in cli("init").err
    for written, status in [
        (None, "success"),
        ("notes.md", "success"),
        ("other.c", "failure"),
        ("wanted.c", "success"),
    ]:
        delegation = verifier.begin("Look into it.", cwd=project)
        delegation.attach(project)
        if written:
            (project / written).write_text("text")
            delegation.record({"kind": "write", "path": written, "ok": True})
        assert delegation.finish("Here is what I saw.").status == status


def test_trust_is_given_lapses_and_is_revoked(cli, project):
    lay_out(project, {FILE: "verify: [make test]\nallow_commands: [pytest *]"})
    given = cli("trust", "--yes")
    assert all(part in given.out for part in ("make test", "pytest *", "code that a subagent wrote"))
    assert approvals(cli) == {"make test": True}
    assert "approved already" in cli("trust").out
    lay_out(project, {FILE: "verify: [make test, make lint]"})
    assert approvals(cli) == {"make test": False, "make lint": False}
    assert "lapsed" in cli("explain").out
    cli("trust", "--yes")
    assert cli("trust", "--revoke").code == 0
    assert approvals(cli) == {"make test": False, "make lint": False}


def test_trust_needs_a_yes(cli, project, person):
    lay_out(project, {FILE: "verify: [make test]"})
    unasked = cli("trust")
    assert unasked.code == 2
    assert "--yes" in unasked.err
    for answer in ("\n", "no\n", ""):
        person(answer)
        assert cli("trust").code == 1
    assert approvals(cli) == {"make test": False}


def test_trust_covers_tracked_and_untracked_files_in_other_folders(cli, project):
    lay_out(project, {f"api/{FILE}": "verify: [make api]", f"web/{FILE}": "verify: [make web]"})
    subprocess.run(["git", "add", "api"], check=True)
    assert cli("trust", "--yes").code == 0
    assert approvals(cli, "--workspace", "api") == {"make api": True, "make web": True}


def test_trust_hides_no_part_of_a_command(cli, project):
    lay_out(project, {FILE: r'verify: ["touch x #\r\e[2Kmake test\n\u202e\u200d"]'})
    assert r"touch x #\r\x1b[2Kmake test\n\u202e\u200d" in cli("trust").out


@pytest.mark.parametrize(("files", "cause"), [({}, "delegate-verify init"), ({FILE: "verfy: x"}, "verfy")])
def test_trust_refuses_a_missing_or_invalid_file(cli, project, files, cause):
    lay_out(project, files)
    result = cli("trust", "--yes")
    assert result.code == 2
    assert cause in result.err


def test_explain_gives_each_source_and_the_brief_that_a_child_gets(cli, project, settings, verifier):
    settings("contract: {max_result_tokens: 500}\nallow_commands: [pytest *]")
    contract = "verify: [pytest tests, pytest ../other]"
    lay_out(project, {FILE: "boundaries: {deny: [prod/**]}", "call.yaml": contract})
    facts = cli("explain", "Fix add.", "--contract", "call.yaml", "--json").json()
    sources = {one["field"]: one["source"] for one in facts["provisions"]}
    assert sources["max_result_tokens"] == "the settings"
    assert sources["boundaries.deny"] == FILE
    assert sources["verify"] == "this call's contract"
    assert [one["approved"] for one in facts["commands"]] == [True, False]
    assert facts["brief"] == verifier.begin("Fix add.", contract, cwd=project).brief
    assert "not approved  pytest ../other" in cli("explain", "--contract", "call.yaml").out


def test_explain_names_both_sides_of_a_conflict(cli, project):
    lay_out(project, {FILE: "constraints: {git_branch: a}", "call.yaml": "constraints: {git_branch: b}"})
    result = cli("explain", "--contract", "call.yaml")
    assert result.code == 2
    assert f"{FILE} says 'a'" in result.err


@pytest.mark.parametrize(("name", "field"), [("contract", "verify"), ("envelope", "status"), ("run", "events")])
def test_schema(cli, name, field):
    assert field in cli("schema", name).json()["properties"]
