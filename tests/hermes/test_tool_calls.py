import json

import pytest

from delegate_verify.events import Event
from delegate_verify_hermes.ending import Reply, Signals
from delegate_verify_hermes.tool_calls import Live, Record, to_events


def events(tool, args, result=None, **options):
    text = None if result is None else json.dumps(result)
    return [Event.model_validate(event) for event in to_events(tool, args, text, **options)]


def test_a_failing_command_still_ran_and_starts_in_its_workdir():
    (event,) = events("terminal", {"command": "make", "workdir": "src"}, {"output": "no", "exit_code": 2}, cwd="/repo")
    assert (event.kind, event.exit_code, event.output, event.cwd) == ("command", 2, "no", "/repo/src")
    assert event.took_effect


@pytest.mark.parametrize("result", [{"exit_code": -1, "status": "blocked"}, {"exit_code": -1, "status": "error"}, {}])
def test_a_command_that_hermes_refused_never_ran(result):
    (event,) = events("terminal", {"command": "make"}, result | {"error": "Denied"})
    assert (event.exit_code, event.blocked, event.output) == (None, True, "Denied")


@pytest.mark.parametrize(
    ("tool", "result", "is_cut"),
    [
        ("read_file", {"content": "1|a", "truncated": True}, True),
        ("read_file", {"content": "1|a", "truncated": False}, False),
        ("execute_code", {"output": "a", "stdout_truncated": True}, True),
    ],
)
def test_an_output_is_cut_if_hermes_says_so(tool, result, is_cut):
    (event,) = events(tool, {"path": "a.txt", "code": "print(1)"}, result)
    assert event.cut is is_cut


LAUNCH = "terminal", {"command": "pytest", "background": True, "workdir": "api"}, {"session_id": "p1", "exit_code": 0}
RUNNING = "process", {"session_id": "p1"}, {"status": "running"}
LOG = "process", {"session_id": "p1"}, {"status": "exited", "output": "F"}
ENDED = "process", {"session_id": "p1"}, {"status": "exited", "exit_code": 1, "output_preview": "F"}


def recorded(*calls):
    record = Record()
    return [Event(**record.add(tool, args, json.dumps(result), cwd="/repo")[0]) for tool, args, result in calls]


def test_a_background_commands_exit_code_comes_once_from_a_poll_and_not_from_the_launch():
    launch, running, log, ended, again = recorded(LAUNCH, RUNNING, LOG, ENDED, ENDED)
    assert (launch.background, launch.exit_code) == (True, None)
    assert (ended.command, ended.exit_code, ended.output, ended.cwd) == ("pytest", 1, "F", "/repo/api")
    assert {running.kind, log.kind, again.kind} == {"other"}


def test_a_poll_after_an_edit_is_no_run_of_the_edited_code():
    assert recorded(LAUNCH, ("write_file", {"path": "a.py"}, {}), ENDED)[-1].kind == "other"


def test_a_write_keeps_its_path_as_written_and_learns_its_directory():
    (event,) = events("write_file", {"path": "./a/b.txt", "content": "x"}, {"resolved_path": "/repo/sub/a/b.txt"})
    assert (event.path, event.cwd, event.new_text, event.ok) == ("./a/b.txt", "/repo/sub", "x", True)


def test_a_patch_is_one_write_for_each_file():
    patch = (
        "*** Begin Patch\n*** Update File: a.py\n@@ x @@\n same\n-old\n+new\n"
        "*** Delete File: b.py\n*** Move File: c.py -> d.py\n*** End Patch"
    )
    written = events("patch", {"mode": "patch", "patch": patch}, {"success": False})
    assert [(e.path, e.deleted) for e in written] == [("a.py", False), ("b.py", True), ("c.py", True), ("d.py", False)]
    assert (written[0].old_text, written[0].new_text) == ("same\nold", "same\nnew")
    assert not any(event.took_effect for event in written)


def test_each_page_is_a_fetch_under_both_its_addresses():
    pages = [{"url": "https://a.example/moved", "content": "Hello"}, {"url": "https://b.example", "error": "404"}]
    fetched = events("web_extract", {"urls": ["https://a.example", "https://b.example"]}, {"results": pages})
    assert [(event.url, event.ok) for event in fetched] == [
        ("https://a.example", True),
        ("https://a.example/moved", True),
        ("https://b.example", False),
    ]


@pytest.mark.parametrize(
    "code",
    ["import subprocess as s\ns.run('pytest')", "open('a', 'w')", "from_an_earlier_script()", "print.__self__", "if ("],
)
def test_a_script_that_could_do_anything_is_a_command(code):
    (event,) = events("execute_code", {"code": code}, {"output": "1", "exit_code": 0}, live=Live({}))
    assert (event.kind, event.exit_code, event.effect) == ("command", 0, None)
    assert code in event.command


def test_a_script_that_only_computes_or_calls_tools_that_are_seen_hides_nothing():
    (event,) = events("execute_code", {"code": "import math\nx = 2\nprint(math.sqrt(x))"}, {"output": "1.4"})
    assert (event.kind, event.effect, event.output) == ("other", "reads", "1.4")
    calling = {"code": "from hermes_tools import terminal\nprint(terminal('ls'))"}
    assert events("execute_code", calling, live=Live({}))[0].kind == "other"
    assert events("execute_code", calling)[0].kind == "command"


@pytest.mark.parametrize(
    ("tool", "args", "effect"),
    [
        ("web_search", {"query": "tides"}, "reads"),
        ("browser_navigate", {"url": "https://a.example"}, "reads"),
        ("browser_click", {"ref": "@e1"}, None),
        ("browser_console", {}, "reads"),
        ("browser_console", {"expression": "form.submit()"}, None),
        ("cronjob", {"action": "list"}, "reads"),
        ("cronjob_manage", {"action": "create"}, "acts"),
        ("discord", {"action": "added_later"}, None),
        ("ha_call_service", {"service": "turn_on"}, "acts"),
        ("memory", {"action": "add"}, "reads"),
        ("delegate_task", {"goal": "Go."}, None),
    ],
)
def test_a_call_keeps_its_arguments_and_has_an_effect_only_where_that_is_known(tool, args, effect):
    (event,) = events(tool, json.dumps(args))
    assert (event.args, event.effect) == (args, effect)


@pytest.mark.parametrize(
    ("result", "output"),
    [
        ({"result": '{"ok": false}', "structuredContent": {"ok": False}}, '{"ok": false}'),
        ({"result": "Sent.", "structuredContent": {"id": 7}}, 'Sent.\n{"id": 7}'),
        ({"result": {"id": 7}}, '{"id": 7}'),
        ({"_multimodal": True, "content": [{"text": "A cat."}, {"image_url": {"url": "data:AAAA"}}]}, "A cat."),
    ],
)
def test_the_output_is_the_tools_own_text(result, output):
    assert to_events("mcp__mail__send", {}, result)[0]["output"] == output


def test_a_call_that_crashed_failed_and_one_that_was_skipped_never_ran():
    (crashed,) = to_events("web_search", {}, "Error executing tool 'web_search': no route")
    (skipped,) = to_events("web_search", {}, "[Tool execution cancelled — web_search was skipped due to an interrupt]")
    assert [(event["ok"], event["blocked"]) for event in (crashed, skipped)] == [(False, False), (False, True)]


@pytest.mark.parametrize(
    ("result", "ok"),
    [
        ('{"error": "MCP call failed: TimeoutError: MCP call timed out after 300.0s"}', None),
        ('{"error": "MCP call failed: McpError: Connection closed"}', None),
        ('{"error": "MCP call interrupted: user sent a new message"}', None),
        ('{"error": "Tool execution cancelled by user interrupt", "status": "cancelled"}', None),
        ("Error executing tool 'mcp__mail__send': timed out after 420.0s", None),
        ('{"error": "MCP call failed: McpError: Invalid params"}', False),
    ],
)
def test_a_call_that_got_no_answer_may_have_done_its_work(result, ok):
    (event,) = to_events("mcp__mail__send", {"to": "jo@shop.test"}, result)
    assert (event["ok"], event["blocked"]) == (ok, False)


@pytest.mark.parametrize(
    ("title", "status"),
    [
        ("404 Not Found", 404),
        ("Page not found · GitHub", 404),
        ("502 Bad Gateway", 502),
        ("404 Not Found - HTTP", None),
    ],
)
def test_an_error_page_is_no_source_but_a_page_about_errors_is(title, status):
    (event,) = events("browser_navigate", {"url": "https://a.example"}, {"success": True, "title": title})
    assert (event.status, event.ok) == (status, status is None)


def test_each_operation_on_a_skill_is_a_write():
    operations = [{"action": "patch", "name": "s"}, {"action": "remove_file", "name": "s", "file_path": "assets/a"}]
    written = events("skill_manage", {"operations": operations}, {"staged": True}, live=Live({"s": "/skills/s"}))
    assert [(e.path, e.deleted) for e in written] == [("/skills/s/SKILL.md", False), ("/skills/s/assets/a", True)]
    assert not any(event.took_effect for event in written)


def test_a_later_versions_polls_and_changes_of_directory_are_followed():
    assert recorded(LAUNCH, ("process_manage", *ENDED[1:]))[-1].exit_code == 1
    record = Record()
    record.add("terminal", {"command": "cd api"}, {"exit_code": 0, "cwd": "/repo/api"})
    assert record.add("terminal", {"command": "pytest"}, {"exit_code": 0})[0]["cwd"] == "/repo/api"


@pytest.mark.parametrize(
    "tool",
    ["terminal", "process", "read_file", "write_file", "patch", "web_extract", "mcp_x", "skill_manage", "browser_exec"],
)
@pytest.mark.parametrize("junk", [None, 7, "text", [[]], {"a": None}, "[" * 100_000, "\ud800"], ids=range(7))
def test_any_shape_gives_a_valid_event(tool, junk):
    fields = dict.fromkeys(
        ["command", "code", "path", "urls", "patch", "workdir", "results", "exit_code", "output"], junk
    )
    for args, result in [(junk, junk), (fields, fields), (fields | {"mode": "patch"}, None)]:
        assert [Event.model_validate(event).tool for event in to_events(tool, args, result)] == [tool]


def test_hermess_footers_are_not_the_childs_words():
    footer = "⚠️ File-mutation verifier: 1 file(s) were NOT modified.\n  • `a.py`"
    assert Reply.split(f"Done.\n\n{footer}") == Reply("Done.", failed_writes=footer)
    assert Reply.split("⚠️ No reply: the model returned empty content.").report == ""
    quoting = f"The log says:\n\n{footer}\n\nThat was yesterday."
    assert Reply.split(quoting) == Reply(quoting)


def test_a_reply_that_broke_off_is_an_error():
    signals = Signals(Reply.split("I have\n\n⚠️ No reply: streaming stopped early."), turn_ended=True, completed=True)
    assert (signals.last_answer, signals.ending("completed", "")[0]) == ("I have", "error")


@pytest.mark.parametrize(("text", "report"), [("All found.", "All found."), ("The model said nothing, sorry.", "")])
def test_after_an_empty_response_only_the_childs_earlier_words_count(text, report):
    signals = Signals(Reply.split(text))
    signals.note_response("All found.", empty=False)
    signals.note_response("", empty=True)
    assert signals.last_answer == report
