import pytest

from delegate_verify_openclaw.commands.transcript import Session, read_run
from delegate_verify_openclaw.tool_calls import Call, Translator


def translate(tool, params, translator=None, **result):
    return (translator or Translator("/repo")).after(Call.read({"id": "c", "tool": tool, "params": params, **result}))


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"details": {"status": "completed", "exitCode": 3}}, (True, 3)),
        ({"details": {"status": "failed", "exitCode": 127}, "error": "not found"}, (True, 127)),
        ({"details": {"status": "failed", "exitCode": 0, "timedOut": True}, "error": "timed out"}, (None, None)),
        ({"details": {"status": "approval-pending"}}, (None, None)),
        ({"details": {"status": "error"}, "error": "exec denied"}, (False, None)),
        ({"text": "from another harness"}, (True, None)),
    ],
)
def test_a_command_has_an_exit_code_only_if_it_ran_to_its_end(result, expected):
    [event] = translate("exec", {"command": "make", "workdir": "sub"}, **result)
    assert (event.ok, event.exit_code, event.cwd) == (*expected, "/repo/sub")


@pytest.mark.parametrize(
    ("result", "never_ran"),
    [
        ({"error": "exec denied: allowlist miss"}, True),
        ({"error": "failed", "text": 'workdir "x" is unavailable: command was not executed.'}, True),
        ({"error": "aborted"}, False),
        ({"error": "exec denied", "details": {"exitCode": 126}}, False),
    ],
)
def test_a_command_that_openclaw_refused_is_no_run(result, never_ran):
    [event] = translate("exec", {"command": "pytest"}, **result)
    assert event.blocked is never_ran


@pytest.mark.parametrize(
    ("text", "printed"),
    [("(no output)", ""), ("(no output)\n\n(Command exited with code 1)", ""), ("(no output)", "(no output)")],
)
def test_openclaws_placeholder_is_not_a_commands_output(text, printed):
    [event] = translate("exec", {"command": "sh check.sh"}, text=text, details={"exitCode": 1, "aggregated": printed})
    assert event.output == printed


def test_a_background_command_ends_at_the_poll_that_shows_its_exit_code():
    translator = Translator("/repo")
    [launch] = translate("exec", {"command": "pytest"}, translator, details={"status": "running", "sessionId": "s"})
    polls = [{"status": "running"}, *[{"status": "completed", "exitCode": 1, "aggregated": "1 failed"}] * 2]
    events = [translate("process", {"sessionId": "s"}, translator, details=details)[0] for details in polls]
    assert (launch.background, launch.exit_code) == (True, None)
    assert [event.kind for event in events] == ["other", "command", "other"]
    assert (events[1].command, events[1].exit_code, events[1].output) == ("pytest", 1, "1 failed")


def test_a_patch_is_one_write_for_each_file():
    patch = (
        "*** Begin Patch\n*** Add File: a b.txt\n+*** Delete File: no\n*** Update File: old.py\n*** Move to: new.py\n"
        "@@\n same\n-x\n+y\n*** Delete File: gone.py\n*** End Patch"
    )
    events = translate("apply_patch", {"input": patch})
    assert [(event.path, event.deleted) for event in events] == [
        ("a b.txt", False),
        ("old.py", True),
        ("new.py", False),
        ("gone.py", True),
    ]
    assert (events[2].old_text, events[2].new_text) == ("same\nx", "same\ny")
    assert len({event.id for event in events}) == 4


def test_a_failed_fetch_has_its_status_in_the_error():
    [failed] = translate("web_fetch", {"url": "https://example.test"}, error="Web fetch failed (500): oops")
    [page] = translate(
        "web_fetch", {"url": "https://example.test"}, text="Web fetch failed (404)", details={"status": 200}
    )
    assert [(failed.ok, failed.status), (page.ok, page.status)] == [(False, 500), (True, 200)]


@pytest.mark.parametrize(
    ("tool", "params", "effect"),
    [
        ("pdf", {"pdfs": ["https://example.test/a.pdf"]}, "reads"),
        ("memory_store", {"text": "Dana likes tea."}, "reads"),
        ("browser", {"action": "snapshot"}, "reads"),
        ("browser", {"action": "act", "request": {"kind": "hover"}}, "reads"),
        ("browser", {"action": "act", "kind": "click", "ref": "e3"}, None),
        ("automations", {"action": "list"}, "reads"),
        ("automations", {"action": "add"}, "acts"),
        ("automations", {"action": ["add"]}, None),
        ("image_generate", {"action": "status"}, "reads"),
        ("todo__add_item", {"action": "list"}, None),
        ("sessions_spawn", {"task": "Help."}, None),
    ],
)
def test_a_call_keeps_its_arguments_and_has_an_effect_only_where_that_is_known(tool, params, effect):
    [event] = translate(tool, params)
    assert (event.args, event.effect) == (params, effect)


def test_a_page_that_the_browser_opened_may_be_an_error_page():
    params = {"action": "navigate", "targetUrl": "https://example.test"}
    [opened], [failed] = translate("browser", params, details={"ok": True}), translate("browser", params, error="dns")
    assert (opened.kind, opened.url, opened.ok, failed.ok) == ("fetch", "https://example.test", None, False)


def test_a_picture_is_made_in_the_background():
    [event] = translate("image_generate", {"prompt": "A fox."}, details={"async": True, "status": "started"})
    assert (event.effect, event.ok, event.background) == ("acts", True, True)


@pytest.mark.parametrize("result", [{"is_cut_off": True}, {"error": "MCP error -32001: Request timed out"}])
def test_a_call_that_got_no_answer_may_have_done_its_work(result):
    [event] = translate("mail__send", {"to": "dana@example.test"}, **result)
    assert (event.ok, event.blocked) == (None, False)


def test_a_command_on_a_node_is_screened_but_is_no_evidence_about_this_machine():
    params = {"command": "touch a.txt", "host": "node"}
    planned, as_recorded = Translator("/repo").before(Call("c", "exec", params))
    [event] = translate("exec", params, details={"exitCode": 1, "aggregated": "denied"})
    assert planned.command == "touch a.txt"
    assert (event.kind, event.command, event.args, event.exit_code, event.output) == ("other", "", params, 1, "denied")
    assert (as_recorded.kind, as_recorded.args) == (event.kind, event.args)


@pytest.mark.parametrize(
    ("tool", "params"), [("office__send_mail", {"to": "jo@shop.test"}), ("exec", {"command": "make", "workdir": "sub"})]
)
def test_a_call_is_screened_as_it_is_recorded(tool, params):
    [planned] = Translator("/repo").before(Call("c", tool, params))
    [event] = translate(tool, params, text="Fine.")
    assert planned.model_dump(exclude={"ok", "output"}) == event.model_dump(exclude={"ok", "output"})


def test_in_history_a_forked_child_was_shown_more_than_its_record_holds():
    said = [("toolResult", "A link."), ("user", "[Subagent Context]\n[Subagent Task]\nCite it."), ("assistant", "Ok.")]
    entries = [{"message": {"role": role, "content": text}} for role, text in said]
    assert [read_run(Session("s"), each).complete for each in (entries, entries[1:])] == [False, True]


def test_wrappers_and_scripts_are_not_commands():
    translator = Translator()
    script = Call("c", "exec", {"command": "await read()"}, kind="code_mode_exec")
    assert translator.before(script) == translate("exec", script.params, translator) == []
    assert translate("tool_call", {"id": "exec", "args": {"command": "ls"}}) == []


@pytest.mark.parametrize("tool", ["exec", "read", "write", "edit", "apply_patch", "web_fetch", "process"])
@pytest.mark.parametrize("params", [None, [], {"command": 3, "path": {}, "edits": [None], "input": 1, "url": []}])
def test_arguments_of_the_wrong_type_still_give_an_event(tool, params):
    [event] = translate(tool, params, details="text", error="invalid arguments")
    assert event.ok is False


@pytest.mark.parametrize("silence", ["NO_REPLY", "no_reply", "REPLY_SKIP", "ANNOUNCE_SKIP"])
def test_in_history_as_live_a_silent_answer_is_no_report(silence):
    said = [("user", "[Subagent Context]\n[Subagent Task]\nFix it."), ("assistant", "Fixed."), ("assistant", silence)]
    entries = [{"message": {"role": role, "content": text}} for role, text in said]
    assert read_run(Session("s"), entries).final_message == "Fixed."


@pytest.mark.parametrize(
    ("tool", "details", "is_cut"),
    [
        ("web_fetch", {"text": "Tides", "truncated": True}, True),
        ("web_fetch", {"text": "Tides", "truncated": False}, False),
        ("read", {"kind": "truncated"}, True),
        ("bash", {"truncation": {"truncated": True}}, True),
    ],
)
def test_an_output_is_cut_if_openclaw_says_so_and_gets_no_marker(tool, details, is_cut):
    [event] = translate(tool, {"url": "https://example.test", "path": "a.txt"}, text="Tides", details=details)
    assert (event.output, event.cut) == ("Tides", is_cut)
