import json

import pytest

from delegate_verify.events import Event
from delegate_verify_hermes.ending import Reply, Signals
from delegate_verify_hermes.tool_calls import Record, to_events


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


def test_a_script_is_a_command():
    (event,) = events("execute_code", {"code": "print(1)"}, {"status": "success", "output": "1", "exit_code": 0})
    assert (event.kind, event.exit_code) == ("command", 0)
    assert "print(1)" in event.command


@pytest.mark.parametrize("tool", ["terminal", "process", "read_file", "write_file", "patch", "web_extract", "mcp_x"])
@pytest.mark.parametrize("junk", [None, 7, "text", [[]], {"a": None}, "[" * 100_000, "\ud800"], ids=range(7))
def test_any_shape_gives_a_valid_event(tool, junk):
    fields = dict.fromkeys(["command", "path", "urls", "patch", "workdir", "results", "exit_code", "output"], junk)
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
    assert (signals.report, signals.ending("completed", "")[0]) == ("I have", "error")


@pytest.mark.parametrize(("text", "report"), [("All found.", "All found."), ("The model said nothing, sorry.", "")])
def test_after_an_empty_response_only_the_childs_earlier_words_count(text, report):
    signals = Signals(Reply.split(text))
    signals.note_response("All found.", empty=False)
    signals.note_response("", empty=True)
    assert signals.report == report
