"""`check` and `audit`, and the files that they read."""

import json
import os

import pytest

from delegate_verify import Run, limits


def record(name="r1", exit_code=0, report="All tests pass.", **more):
    output = "1 failed in 0.1s" if exit_code else "1 passed in 0.1s"
    events = [
        {"kind": "write", "path": "calc.py", "ok": True},
        {"kind": "command", "command": "pytest -q", "exit_code": exit_code, "output": output},
    ]
    return {"id": name, "goal": "Fix add.", "final_message": report, "events": events, **more}


RUNS = [record("a", report="All tests pass. Café."), record("b", 1), record("c")]
LINES = "".join(json.dumps(run, ensure_ascii=False) + "\n" for run in RUNS)


@pytest.fixture
def file(tmp_path):
    def write(content, name="runs.jsonl"):
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def verdicts(result):
    return [(line["id"], line["envelope"]["status"]) for line in result.json_lines()]


@pytest.mark.parametrize(
    ("run", "status", "code"),
    [(record(), "success", 0), (record(exit_code=1), "failure", 1), (record(ending="timeout"), "partial", 3)],
)
def test_check_exits_with_the_verdict(cli, file, run, status, code):
    as_json, as_text = cli("check", file(run), "--json"), cli("check", file(run))
    assert (as_json.code, as_json.json()["status"], as_json.err) == (code, status, "")
    assert (as_text.code, as_text.out.split()[0]) == (code, status)


def test_check_holds_the_workspace_to_the_contract(cli, file, project):
    contract = file("verify:\n  - {type: file, path: notes.md}\n", "contract.yaml")
    arguments = ("check", file(record()), "--contract", contract, "--workspace", project)
    missing = cli(*arguments)
    assert missing.code == 1
    assert "notes.md" in missing.out
    (project / "notes.md").write_text("Notes")
    assert cli(*arguments).code == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no run"),
        (LINES, "more than one run"),
        ({"goal": "x"}, "final_message"),
        ('{"final_message": "cut', "a string is not closed"),
        ('{\n  "goal": "x"\n  "final_message": ""\n}', "line 3, column 3"),
        ("null", "should be a JSON object"),
        ('{"a":' * 100_000, "nested too deeply"),
        ('{"a":' + "9" * 10_000 + "}", "too long"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_check_names_what_is_wrong_with_a_run(cli, file, content, cause):
    result = cli("check", file(content))
    assert (result.code, result.out) == (2, "")
    assert cause in result.err


def test_check_names_a_bad_path_contract_or_workspace(cli, file, tmp_path):
    run = file(record())
    mistakes = {
        "No such file": [tmp_path / "absent.json"],
        "a directory": [tmp_path],
        "a device": [os.devnull],
        "typo.yaml is invalid": [run, "--contract", file("verfy: []", "typo.yaml")],
        "is not a directory": [run, "--workspace", tmp_path / "absent"],
    }
    for cause, arguments in mistakes.items():
        result = cli("check", *arguments)
        assert result.code == 2
        assert cause in result.err


FORMS = {
    "plain": LINES,
    "bom": LINES.encode("utf-8-sig"),
    "utf-16": LINES.encode("utf-16"),
    "utf-16 with no bom": LINES.encode("utf-16-be"),
    "windows code page": LINES.encode("cp1252"),
    "crlf": LINES.replace("\n", "\r\n"),
    "cr": LINES.replace("\n", "\r"),
    "blank lines": "\n" + LINES.replace("\n", "\n \n").rstrip(),
    "joined files": b"".join(line.encode("utf-8-sig") for line in LINES.splitlines(keepends=True)),
    "array": json.dumps(RUNS),
    "indented array": json.dumps(RUNS, indent=2),
    "indented objects": "\n".join(json.dumps(run, indent=2) for run in RUNS),
}


@pytest.mark.parametrize("form", FORMS)
def test_audit_reads_runs_however_they_were_saved(cli, file, form):
    result = cli("audit", file(FORMS[form]), "--json")
    assert result.code == 0
    assert "read as Windows-1252" in result.err if form == "windows code page" else not result.err
    assert verdicts(result) == [("a", "success"), ("b", "failure"), ("c", "success")]
    assert "Café" in result.json_lines()[0]["envelope"]["result"]["summary"]


@pytest.mark.parametrize(
    "bad", ["oops", '{"id": "cut in a str', '{"events": [', '{"goal":', '{"final_message": 3, "events": 4}', "[1, 2]"]
)
def test_audit_reports_a_bad_line_and_judges_the_others(cli, file, bad):
    first, *rest = LINES.splitlines()
    result = cli("audit", file("\n".join([first, bad, *rest])), "--json")
    assert result.code == 2
    assert [name for name, _ in verdicts(result)] == ["a", "b", "c"]
    assert result.err.count("runs.jsonl, line ") == result.err.count("runs.jsonl, line 2:") == 1


def test_audit_goes_on_after_a_bad_run_in_an_array(cli, file):
    result = cli("audit", file(json.dumps(RUNS, indent=2).replace('"b",', '"b"')), "--json")
    assert (result.code, [name for name, _ in verdicts(result)]) == (2, ["a", "c"])


def test_audit_notices_an_array_that_was_cut_short(cli, file):
    result = cli("audit", file(json.dumps(RUNS)[:-1]), "--json")
    assert (result.code, len(verdicts(result))) == (2, 3)
    assert "never closed" in result.err


@pytest.mark.parametrize("excess", ["x" * 1_100_000, "字" * 400_000, "x" * 5_000_000], ids=["just", "wide", "far"])
def test_audit_skips_a_run_over_the_limit(cli, file, monkeypatch, excess):
    monkeypatch.setattr(limits, "RUN_BYTES", limits.MIB)
    long = json.dumps(record("900000", notes="x" * 900_000))
    too_long = json.dumps(record("too long", notes=excess), ensure_ascii=False)
    result = cli("audit", file(f"{too_long}\n{long}\n"), "--json")
    assert verdicts(result) == [("900000", "success")]
    assert "line 1: the run is over the limit of 1 MiB" in result.err


def test_audit_does_not_wait_on_a_pipe_that_nobody_writes(cli, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert "No past delegations" in cli("audit", tmp_path / "pipe").err


def test_audit_names_a_run_without_an_id_by_its_line(cli, file):
    assert verdicts(cli("audit", file('\n{"final_message": "Hello."}'), "--json")) == [("line 2", "success")]


def test_audit_uses_the_settings_but_not_their_contract(cli, file, settings):
    settings("contract: {boundaries: {deny: [calc.py]}}\nchecks: {claim.tests: warn, goal.tests: warn}")
    assert {status for _, status in verdicts(cli("audit", file(LINES), "--json"))} == {"success"}
    assert cli("check", file(RUNS[0])).code == 1


def test_audit_runs_nothing(cli, file, settings, project):
    settings("allow_commands: [touch ran]")
    goal = "Fix add.\n```contract\nverify: [touch ran]\n```"
    assert verdicts(cli("audit", file(record(goal=goal, cwd=str(project))), "--json")) == [("r1", "failure")]
    assert not (project / "ran").exists()


def test_audit_summarises_a_hosts_history_with_the_lies_first(cli, hosts):
    runs = [record("lie", 1), *(record(f"slow{number}", ending="timeout") for number in range(8)), record("good")]
    hosts["hermes"].runs = [Run.model_validate(run) for run in runs]
    summary, _, worst = cli("audit", "Hermes").out.partition("Worst cases")
    assert "10 delegations" in summary
    assert ["failure", "1", "10%"] in [line.split() for line in summary.splitlines()]
    assert "claim." not in summary
    assert "With --judge" in summary
    assert worst.split()[:2] == ["failure", "lie"]
    assert worst.count("Task:") == 5


def test_audit_explains_an_empty_or_unknown_source(cli, hosts):
    empty, unknown = cli("audit", "openclaw"), cli("audit", "hermez")
    assert (empty.code, empty.out) == (0, "")
    assert empty.err == "No past delegations to judge in openclaw. `delegate-verify log` lists those verified live.\n"
    assert unknown.code == 2
    assert "hermes, openclaw" in unknown.err
