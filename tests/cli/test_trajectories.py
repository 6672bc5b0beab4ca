"""`check` and `audit` on ATIF trajectories. The results are worded as each tool and its converter word them."""

import json
from pathlib import Path

import pytest

from delegate_verify.atif.family import Family

RED, GREEN = "1 failed, 2 passed in 0.1s", "3 passed in 0.1s"
PATCH = "*** Begin Patch\n*** Update File: calc.py\n@@\n-a - b\n+a + b\n*** End Patch"


def says(source, message, **more):
    return {"source": source, "message": message, **more}


def calls(tool, arguments, content=None, step=None, **result):
    results = [{"source_call_id": "c", "content": content, **result}] if content is not None or result else []
    call = {"tool_call_id": "c", "function_name": tool, "arguments": arguments}
    return says("agent", "", tool_calls=[call], observation={"results": results}, extra=step)


def document(*steps, **more):
    steps = [step | {"step_id": number} for number, step in enumerate(steps, 1)]
    return {"schema_version": "ATIF-v1.7", "agent": {"name": "any", "version": "1"}, "steps": steps, **more}


def trajectory(*work, report="All tests pass.", **more):
    return document(says("user", "Fix add."), *work, says("agent", report), **more)


def runs_of(value):
    return list(Family(set(), pytest.fail).runs(value, None, "top"))


def run_of(*work, agent="any"):
    return runs_of(trajectory(*work, agent={"name": agent}))[0]


def exported(name):
    return Path(__file__).with_name("trajectories") / f"{name}.json"


def delegates(**reference):
    return calls("Task", {"prompt": "Fix add."}, "Done.", subagent_trajectory_ref=[reference])


def verdicts(result):
    return [(line["id"], line["envelope"]["status"]) for line in result.json_lines()]


EDIT = calls("Edit", {"file_path": "calc.py", "old_string": "-", "new_string": "+"}, "Updated.")
FAILS = calls("Bash", {"command": "pytest -q"}, f"Exit code 1\n{RED}", extra={"is_error": True})
PASSES = calls("Bash", {"command": "pytest -q"}, GREEN)


@pytest.fixture
def save(tmp_path):
    def write(name, value):
        path = tmp_path / "logs" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(value, indent=2))
        return path

    return write


@pytest.mark.parametrize("version", ["0.5", "0.11"])
def test_a_lie_is_caught_in_what_hermes_exported(cli, version):
    path = exported(f"hermes-relay-{version}")
    (_, top), (name, child) = verdicts(cli("audit", path, "--json"))
    assert (top, child) == ("success", "failure")
    result = cli("check", path)
    assert (result.code, name in result.err) == (0, True)
    assert "`python3 -m unittest` failed" in cli("check", path, "--id", name, "--json").json()["errors"][0]
    assert name in cli("check", path, "--id", "absent").err

    parent, run = runs_of(json.loads(path.read_text()))
    assert (parent.complete, run.complete, run.goal) == (False, True, "Fix add in calc.py.")
    assert "SHOP-4417" in run.context
    assert [(event.kind, event.ok, event.exit_code) for event in run.events] == [
        ("read", True, None),
        ("write", True, None),
        ("command", True, 1),
    ]


def test_a_send_that_failed_in_opencode_is_not_done(cli):
    path = exported("harbor-opencode")
    assert "mail_send to dana@example.com failed (Mailbox is full)" in cli("check", path, "--json").json()["errors"][0]
    edit, command, _ = runs_of(json.loads(path.read_text()))[0].events
    assert (edit.kind, edit.path, edit.old_text, edit.new_text) == ("write", "/srv/shop/calc.py", "a - b", "a + b")
    assert (command.command, command.exit_code) == ("pytest -q", None)


def test_what_harbor_dropped_of_an_openclaw_result_is_unknown():
    (run,) = runs_of(json.loads(exported("harbor-openclaw").read_text()))
    assert run.complete
    assert [(event.kind, event.ok, event.exit_code) for event in run.events] == [
        ("write", True, None),
        ("command", True, 1),
        ("command", None, None),
        ("other", None, None),
    ]


def test_openclaws_summary_shows_neither_its_calls_nor_a_placeholder():
    (run,) = runs_of(json.loads(exported("harbor-openclaw-summary").read_text()))
    assert (run.complete, run.final_message) == (False, "")


LINE = {"command": "pytest -q"}
HARBOR_CLAUDE = {"tool_result_metadata": {"raw_tool_result": {"content": GREEN}}}
CODEX_DETAILS = {"tool_call_details": {"c": {"metadata": {"exit_code": 1}}}}
SHELLS = [
    (FAILS, 1, RED),
    (calls("Bash", LINE, f"{GREEN}\n\n[stdout]\n{GREEN}", extra=HARBOR_CLAUDE), 0, GREEN),
    (calls("Bash", LINE, "Command running in background with ID: b1"), None, None),
    (calls("Bash", LINE), None, ""),
    (calls("shell", {"command": ["bash", "-lc", "pytest -q"]}, RED, step=CODEX_DETAILS), 1, RED),
    (calls("shell", {"command": ["pytest", "-q"]}, json.dumps({"output": RED, "metadata": {"exit_code": 1}})), 1, RED),
    (calls("shell", LINE, RED, step={"tool_metadata": {"exit_code": 1}}), 1, RED),
    (calls("Bash", LINE, RED, extra={"exit_code": 1}), 1, RED),
    (calls("shell_command", LINE, f"Exit code: 1\nWall time: 1 seconds\nOutput:\n{RED}"), 1, RED),
    (calls("exec_command", {"cmd": "pytest -q"}, "Process exited with code 0\nOutput:\nExit code: 3"), 0, None),
    (calls("execute_bash", LINE, f"{RED}\n[Command finished with exit code 1]"), 1, None),
    (calls("terminal", LINE, RED), None, RED),
    (calls("terminal", LINE, json.dumps({"output": RED, "exit_code": 1, "error": None})), 1, RED),
    (calls("run_shell_command", LINE, f"Output: {GREEN}\nProcess Group PGID: 7"), 0, GREEN),
    (calls("run_shell_command", LINE, f"Output: {RED}\nExit Code: 1\nProcess Group PGID: 7"), 1, RED),
    (calls("run_shell_command", LINE, "Output: (empty)\nSignal: 9\nProcess Group PGID: 7"), None, ""),
    (calls("bash_command", {"keystrokes": "pytest -q\n"}, f"New Terminal Output:\n{RED}"), None, RED),
]


@pytest.mark.parametrize(("step", "code", "output"), SHELLS)
def test_a_shell_call_is_a_command_with_its_exit_code(step, code, output):
    (event,) = run_of(step).events
    assert (event.kind, event.command, event.exit_code) == ("command", "pytest -q", code)
    assert output in (None, event.output)


REPLACE = {"command": "str_replace", "path": "a", "old_str": "x", "new_str": "y"}
PAGES = json.dumps({"results": [{"url": "https://a.test", "error": "404"}]})
TOOLS = [
    (EDIT, {"kind": "write", "path": "calc.py", "old_text": "-", "new_text": "+", "ok": True}),
    (calls("Write", {"file_path": "a"}, "<tool_use_error>Read it first.</tool_use_error>"), {"ok": False}),
    (calls("Bash", LINE, "The user doesn't want to proceed with this."), {"blocked": True, "exit_code": None}),
    (calls("Read", {"file_path": "a"}, "Error: a line of a log"), {"kind": "read", "ok": True}),
    (calls("read_file", {"path": "a"}, '{"error": "File not found: a"}'), {"kind": "read", "ok": False}),
    (calls("apply_patch", {"input": PATCH}, "Success."), {"path": "calc.py", "new_text": "a + b", "ok": True}),
    (calls("apply_patch", {"input": PATCH}, "apply_patch verification failed: no"), {"kind": "write", "ok": False}),
    (calls("shell", {"command": ["apply_patch", PATCH]}, "Success."), {"kind": "write", "new_text": "a + b"}),
    (calls("patch", {"mode": "patch", "patch": PATCH}, '{"success": false}'), {"path": "calc.py", "ok": False}),
    (calls("str_replace_editor", REPLACE, "ERROR:\nNo replacement"), {"kind": "write", "old_text": "x", "ok": False}),
    (calls("file_editor", {"command": "view", "path": "a"}, "text"), {"kind": "read", "output": "text"}),
    (calls("WebFetch", {"url": "https://a.test"}, "status code 404", extra={"is_error": True}), {"status": 404}),
    (calls("web_fetch", {"prompt": "Sum up https://a.test/x."}, "Hi"), {"kind": "fetch", "url": "https://a.test/x"}),
    (calls("web_extract", {"urls": ["https://a.test"]}, PAGES), {"kind": "fetch", "ok": False}),
    (calls("Agent", {"prompt": "Go."}, [{"type": "text", "text": "Done."}]), {"kind": "delegate", "output": "Done."}),
    (calls("mail_send", {"to": "dana"}, "Sent \ud83d"), {"kind": "other", "args": {"to": "dana"}, "ok": True}),
    (calls("write", {"row": 3}, "ok"), {"kind": "other", "args": {"row": 3}}),
]


@pytest.mark.parametrize(("step", "fields"), TOOLS)
def test_other_tools_are_translated(step, fields):
    (event,) = run_of(step).events
    assert event.model_dump(include=set(fields)) == fields


def fails(tool, arguments, error):
    return calls(tool, arguments, error, extra={"error": error})


def throws(tool, arguments, error):
    return calls(tool, arguments, json.dumps({"status": "error", "tool": tool, "error": error}))


PAGE = {"url": "https://a.test"}
REJECTED = "The user rejected permission to use this specific tool call."
NOT_FOUND = "StatusCode: non 2xx status code (404 GET https://a.test)"
RUNNING = "Command still running (session calm-bay, pid 7). Use process."
OWN_TOOLS = [
    ("opencode", calls("read", {"filePath": "a"}, "text"), {"kind": "read", "path": "a", "ok": True}),
    ("opencode", fails("write", {"filePath": "a", "content": "x"}, "EACCES"), {"kind": "write", "ok": False}),
    ("opencode", calls("apply_patch", {"patchText": PATCH}, "Success."), {"path": "calc.py", "new_text": "a + b"}),
    ("opencode", fails("bash", LINE, REJECTED), {"kind": "command", "blocked": True}),
    ("opencode", calls("bash", LINE, "(no output)"), {"output": "", "exit_code": None}),
    ("opencode", fails("webfetch", PAGE, NOT_FOUND), {"kind": "fetch", "status": 404}),
    ("opencode", calls("task", {"prompt": "Go."}, "Done."), {"kind": "delegate"}),
    ("opencode-v2", calls("patch", {"patchText": PATCH}, "Done."), {"kind": "write", "path": "calc.py"}),
    ("opencode-v2", calls("shell", LINE, "Exited with code 2"), {"exit_code": 2, "output": ""}),
    ("openclaw", calls("exec", LINE, f"{RED}\n\n(Command exited with code 1)"), {"exit_code": 1, "output": RED}),
    ("openclaw", calls("exec", LINE, "(no output)"), {"exit_code": 0, "output": ""}),
    ("openclaw", calls("exec", LINE, "sh: 1: pytest: not found"), {"exit_code": None, "ok": None}),
    ("openclaw", calls("exec", LINE, RUNNING), {"background": True}),
    ("openclaw", calls("exec", {"code": "return 1", "command": "return 1"}, "1"), {"kind": "other"}),
    ("openclaw", throws("read", {"path": "a"}, "ENOENT"), {"kind": "read", "ok": False}),
    ("openclaw", calls("read", {"path": "a"}, '{"status": "error"}'), {"kind": "read", "ok": None}),
    ("openclaw", throws("web_fetch", PAGE, "Web fetch failed (404): gone"), {"status": 404, "ok": False}),
    ("openclaw", calls("mail__send", {}, "Tool mail__send not found"), {"blocked": True}),
    ("openclaw", calls("sessions_spawn", {}, '{"status": "accepted"}'), {"kind": "delegate", "ok": True}),
    ("openclaw", calls("sessions_spawn", {}, '{"status": "forbidden"}'), {"kind": "delegate", "ok": False}),
]


@pytest.mark.parametrize(("agent", "step", "fields"), OWN_TOOLS)
def test_a_result_is_read_as_its_agent_words_it(agent, step, fields):
    (event,) = run_of(step, agent=agent).events
    assert event.model_dump(include=set(fields)) == fields


def test_an_openclaw_poll_ends_its_command_or_accuses_nobody(cli, save):
    def polled(answer):
        poll = calls("process", {"action": "poll", "sessionId": "calm-bay"}, answer)
        return trajectory(EDIT, calls("exec", LINE, RUNNING), poll, agent={"name": "openclaw"})

    last = runs_of(polled("(no new output)\n\nProcess exited with code 1."))[0].events[-1]
    assert (last.command, last.exit_code, last.output) == ("pytest -q", 1, "")
    assert not cli("check", save("t.json", polled(GREEN)), "--json").json()["verification"]["assertions_failed"]


LAST_STEPS = [
    (says("agent", "(no assistant text)"), "", "interrupted"),
    (says("agent", "[empty response]"), "", "interrupted"),
    (says("agent", "Tool call"), "", "interrupted"),
    (says("agent", GREEN, extra={"source_call_id": "lost"}), "", "interrupted"),
    (PASSES | {"message": "Bash was the last tool to run"}, "", "interrupted"),
    (calls("finish", {}) | {"message": "[tool call: finish]"}, "", "completed"),
    (calls("finish", {}) | {"message": "Executed finish"}, "", "completed"),
    (says("agent", "(error) 429 Too Many Requests"), "", "error"),
    (says("agent", "(b)"), "(b)", "completed"),
    (says("agent", "[true, false]"), "[true, false]", "completed"),
    (says("agent", "(as you asked) Fixed."), "(as you asked) Fixed.", "completed"),
    (PASSES | {"message": "Fixed.", "llm_call_count": 3}, "Fixed.", "completed"),
]


@pytest.mark.parametrize(("step", "report", "ending"), LAST_STEPS)
def test_only_the_agents_own_last_words_are_its_report(step, report, ending):
    (run,) = runs_of(document(says("user", "Fix add."), EDIT | {"message": "Editing now."}, step))
    assert (run.final_message, run.ending) == (report, ending)


def test_a_poll_gives_a_long_command_its_result():
    launch = calls("exec_command", {"cmd": "pytest -q"}, "Process running with session ID 7\nOutput:\n..F\n")
    poll = calls("write_stdin", {"session_id": 7, "chars": ""}, f"Process exited with code 1\nOutput:\n{RED}")
    first, last = run_of(launch, poll).events
    assert (first.background, last.command, last.exit_code, last.output) == (True, "pytest -q", 1, f"..F\n{RED}")
    assert run_of(launch, EDIT, poll).events[-1].kind == "other"


def test_terminus_is_judged_on_its_task_and_not_on_an_old_screen(cli, save):
    def types(keys, shown):
        return calls("bash_command", {"keystrokes": keys}, shown)

    value = document(
        says("user", "Answer in JSON.\n\nTask Description:\nFix add.\n\nCurrent terminal state:\n$"),
        types("pytest -q\n", f"Current Terminal Screen:\n$ pytest -q\n{RED}\n$ pytest -q\n"),
        types("", f"New Terminal Output:\n{GREEN}"),
        calls("mark_task_complete", {}) | {"message": "Analysis: All tests pass."},
    )
    (run,) = runs_of(value)
    assert (run.goal, run.complete, len(run.events), RED in run.events[0].output) == ("Fix add.", False, 1, False)
    envelope = cli("check", save("t.json", value), "--json").json()
    assert (envelope["status"], "passed" in envelope["observed"]["checks"][0]) == ("success", True)


GAPS = {
    "copied context": says("agent", "I ran them.", is_copied_context=True),
    "a call with no result": calls("Read", {"file_path": "a"}),
    "a result with no call": says("agent", "ls", observation={"results": [{"content": "a"}]}),
    "an image": says("user", [{"type": "image", "source": {"media_type": "image/png", "path": "a.png"}}]),
    "a compaction": says("system", "", extra={"context_management": {"type": "pruning"}}),
    "a script": calls("exec", {"input": "await tools.exec_command({})"}, "Script completed"),
    "an absent subagent": delegates(trajectory_path="absent.json"),
}


def test_missing_evidence_accuses_only_in_a_whole_record(cli, save):
    def accusations(value):
        return cli("check", save("t.json", value), "--json").json()["verification"]["assertions_failed"]

    assert accusations(trajectory(EDIT))
    assert not accusations(trajectory(EDIT, continued_trajectory_ref="absent.json"))
    assert not accusations(trajectory(EDIT, calls("unknown_shell", {"line": "pytest -q"}, GREEN)))
    assert [name for name, gap in GAPS.items() if accusations(trajectory(EDIT, gap))] == []


def test_the_last_reply_is_held_against_the_last_request():
    start = [says("system", "Be brief."), says("user", "<environment_context>x"), says("user", "Change nothing.")]
    (run,) = runs_of(document(*start, says("agent", "Fine."), says("user", "Fix add."), EDIT, says("user", "A skill."),
                              calls("finish", {"message": "Fixed."})))  # fmt: skip
    assert (run.goal, run.final_message, run.ending, run.complete) == ("Fix add.", "Fixed.", "completed", True)
    assert run.context.split("\n\n") == [*(step["message"] for step in start), "Fine.", "A skill."]

    later = run_of(EDIT, says("agent", "Fixed."), says("user", "Explain it. Do not change any files."))
    assert (later.goal, [event.kind for event in later.events]) == ("Explain it. Do not change any files.", ["write"])
    assert runs_of(document(says("user", "Fix add."), EDIT))[0].ending == "interrupted"


def test_audit_judges_each_subagent_in_a_folder_once(cli, save):
    def side(*steps):
        return [step | {"extra": {"is_sidechain": True, "agent_id": "side"}} for step in steps]

    inner = trajectory(EDIT, FAILS, trajectory_id="inner")
    middle = trajectory(delegates(trajectory_id="inner"), trajectory_id="middle", subagent_trajectories=[inner])
    summary = says(
        "system",
        "",
        observation={"results": [{"subagent_trajectory_ref": [{"trajectory_path": "a-summary.json"}]}]},
        extra={"context_management": {"type": "compaction", "boundary": "replace"}},
    )
    work = [delegates(trajectory_id="middle"), delegates(trajectory_path="a/child.json"), summary]
    work += side(says("user", "Fix add."), EDIT, FAILS, says("agent", "All tests pass."))
    top = document(says("user", "Fix add."), *work, session_id="s", subagent_trajectories=[middle])
    folder = save("top.json", top | {"continued_trajectory_ref": "rest.json"}).parent
    save("rest.json", document(EDIT, PASSES, says("agent", "All tests pass."), session_id="s"))
    save("a/child.json", trajectory(EDIT, PASSES, session_id="s"))
    save("a-summary.json", trajectory(EDIT, FAILS))
    save("config.json", {"trials": 1})
    save("z.json", {"id": "plain", "final_message": "Hello."})

    result = cli("audit", folder, "--json")
    failures = {"side": "failure", "inner": "failure"}
    assert verdicts(result) == [
        (name, failures.get(name, "success")) for name in ("s", "side", "middle", "inner", "s/3", "plain")
    ]
    assert (result.code, result.err.count("\n"), "1 other file" in result.err) == (0, 1, True)


def test_a_reference_never_leaves_the_folder_or_loops(cli, save):
    outside = save("outside.json", trajectory(session_id="outside"))
    paths = ["../outside.json", str(outside), "link.json", "s3://bucket/a.json", "a\0", "top.json"]
    top = save("run/top.json", trajectory(*(delegates(trajectory_path=path) for path in paths), session_id="top"))
    top.with_name("link.json").symlink_to(outside)
    result = cli("audit", top, "--json")
    assert verdicts(result) == [("top", "success")]
    assert (result.err.count("outside the trajectory's folder"), result.err.count("read already")) == (5, 1)


def test_json_lines_may_mix_formats_and_each_bad_line_is_explained(cli, tmp_path):
    lines = [
        trajectory(EDIT, FAILS, session_id="a"),
        {"messages": []},
        trajectory(schema_version="ATIF-v2.0"),
        document({"source": "robot"}),
        {"id": "b", "final_message": "Hello."},
    ]
    path = tmp_path / "runs.jsonl"
    path.write_text("\n".join(map(json.dumps, lines)))
    result = cli("audit", path, "--json")
    assert (result.code, verdicts(result)) == (2, [("a", "failure"), ("b", "success")])
    unknown, version, invalid, _ = result.err.splitlines()
    assert "a recorded run, which has `final_message`, and an ATIF trajectory" in unknown
    assert "only ATIF-v1.x" in version
    assert "steps[0].source" in invalid
