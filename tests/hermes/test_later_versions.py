"""Shapes from Hermes versions that no registry has, faults, and memory. These drive the plugin's hooks directly."""

import gc
import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

import delegate_verify_hermes
from delegate_verify import limits
from delegate_verify.hosts import api
from delegate_verify.ledger.store import Ledger
from delegate_verify.support.documents import parse_yaml
from delegate_verify_hermes import runtime, versions
from tests.hermes.later_hermes import LaterHermes
from tests.hermes.stage import envelopes_in, needs_file

LIE = needs_file("Write the notes.", "notes.md")


def fail(*_, **__):
    raise RuntimeError("out of order")


def git_in(folder):
    command = ["git", "-C", folder, "-c", "user.name=dev", "-c", "user.email=dev@example.test"]
    return lambda *words: subprocess.run([*command, *words], check=True, capture_output=True)


def completion(unit, number, text):
    transcript = f"Full live transcript (complete tool/assistant trace): /live/deleg_x/task-{number - 1}.log"
    title = f"--- ✓ TASK {number}/2: Goal {number}  (status=completed) ---"
    return f"[ASYNC DELEGATION BATCH COMPLETE — {unit}]\nFinished.\n\n{title}\n{text}\n{transcript}"


def test_the_manifest_lists_what_is_registered(hermes):
    manifest = parse_yaml(Path(delegate_verify_hermes.__file__).with_name("plugin.yaml").read_text())
    assert manifest["provides_hooks"] == sorted(hermes.hooks)
    assert manifest["provides_middleware"] == sorted(hermes.middleware)


def test_the_brief_goes_by_modify_and_hermess_own_schema_is_kept_and_checked(hermes):
    task = {"goal": "List them.", "context": "Be quick.", "output_schema": {"type": "array"}}
    (envelope,) = envelopes_in(hermes.delegate({"tasks": [task]}, says='{"not": "a list"}'))
    (given,) = hermes.given["tasks"]
    assert given["output_schema"] == {"type": "array"}
    assert given["context"].startswith("Be quick.\n\n")
    assert (envelope["status"], envelope["worktree"]) == ("failure", "/kept")


def test_observe_mode_in_the_shared_settings_holds_from_the_first_request(hermes, tmp_path):
    (tmp_path / "home").mkdir(exist_ok=True)
    (tmp_path / "home/config.yaml").write_text("mode: observe\n")
    tool = {"name": "delegate_task", "parameters": {"properties": {"goal": {}}}}
    hermes.request({"tools": [{"function": tool}]})
    assert list(tool["parameters"]["properties"]) == ["goal"]
    assert envelopes_in(hermes.delegate({"tasks": [LIE]})) == []
    assert [row.status for row in Ledger(tmp_path / "home").summaries()] == ["failure"]


def test_a_contract_beside_a_batch_adds_to_each_tasks_own(hermes):
    tasks = [{"goal": "One."}, needs_file("Two.", "own.md")]
    one, two = envelopes_in(hermes.delegate({"tasks": tasks, "contract": LIE["contract"]}))
    assert [error.split()[0] for error in one["errors"]] == ["notes.md"]
    assert [error.split()[0] for error in two["errors"]] == ["notes.md", "own.md"]


@pytest.mark.parametrize("action", ["list", "steer", "stop"])
def test_control_actions_pass_untouched(hermes, action):
    args = {"action": action, "goal": "Go left.", "contract": "not even valid"}
    assert hermes.delegate(args, result={"ok": 1}) == '{"ok": 1}'
    assert hermes.given == args


def test_a_field_that_is_new_cannot_leak_withheld_text(hermes):
    task = {"goal": "Be brief.", "contract": {"max_result_tokens": 2}}
    assert "zebra" not in hermes.delegate({"tasks": [task]}, says="Some words, and then a zebra crossing.")


@pytest.mark.parametrize("shape", ["chat", "subscription", "bedrock"])
def test_a_tool_that_takes_only_tasks_offers_the_whole_contract_there(hermes, shape):
    task = {"goal": {}}
    schema = {"properties": {"tasks": {"items": {"properties": task}}}}
    spec = {"name": "delegate_task", "inputSchema": {"json": schema}}
    hermes.request(
        {
            "chat": {"tools": [{"function": {"name": "delegate_task", "parameters": schema}}]},
            "subscription": {"tools": [{"name": "mcp__delegate_task", "input_schema": schema}]},
            "bedrock": {"toolConfig": {"tools": [{"toolSpec": spec}]}},
        }[shape]
    )
    assert "verify" in task["contract"]["properties"]
    assert list(schema["properties"]) == ["tasks"]


def test_a_schema_beside_several_tasks_binds_none_of_them(hermes):
    result = hermes.delegate({"tasks": [{"goal": "Think."}] * 2, "output_schema": {"type": "array"}})
    assert [envelope["status"] for envelope in envelopes_in(result)] == ["success"] * 2


def test_a_child_is_judged_in_its_own_worktree_by_its_parents_rules_before_that_is_removed(
    hermes, tmp_path, monkeypatch
):
    worktree, git = tmp_path / "worktree", git_in(tmp_path / "work")
    git("init")
    git("commit", "--allow-empty", "-m", "1")
    (tmp_path / "work/.delegate-verify.yaml").write_text("boundaries: {deny: [secret.md]}")

    def move(ids):
        git("worktree", "add", "-b", "own", worktree)
        monkeypatch.setattr(versions, "directory", lambda task_id: str(worktree) if task_id == ids["task_id"] else "")
        hermes.request({}, **ids)
        (worktree / "notes.md").write_text("Notes.")
        hermes.fire("post_tool_call", tool_name="write_file", args={"path": "notes.md"}, result="{}", **ids)
        assert hermes.fire("pre_tool_call", tool_name="terminal", args={"command": "git commit -m 2"}, **ids) is None
        assert hermes.fire("pre_tool_call", tool_name="write_file", args={"path": "secret.md"}, **ids)

    stop = hermes.hooks["subagent_stop"]
    hermes.hooks["subagent_stop"] = lambda **payload: (shutil.rmtree(worktree), stop(**payload))

    (envelope,) = envelopes_in(hermes.delegate({"tasks": [LIE]}, during=move))

    assert (envelope["errors"], envelope["result"]["files_changed"]) == ([], ["notes.md"])
    assert "secret.md" in str(envelope["warnings"])


def test_each_child_is_recorded_with_the_model_of_its_own_requests(hermes, tmp_path):
    models = iter(["small", "large"])
    result = hermes.delegate({"tasks": [LIE, LIE]}, during=lambda ids: hermes.request({}, model=next(models), **ids))
    ledger = Ledger(tmp_path / "home")
    assert [ledger.entry(envelope["id"]).summary.model for envelope in envelopes_in(result)] == ["small", "large"]


def test_a_shortened_mcp_name_keeps_its_annotations(monkeypatch):
    hints = SimpleNamespace(read_only_hint=None, destructive_hint=True)
    server = SimpleNamespace(name="mail", _tools=[SimpleNamespace(name="shred" * 20, annotations=hints)])
    naming = SimpleNamespace(mcp_prefixed_tool_name=lambda server, tool: f"mcp__{server}__{tool}"[:55] + "_0123abcd")
    monkeypatch.setitem(sys.modules, "tools.mcp_tool", SimpleNamespace(_servers={"mail": server}))
    monkeypatch.setitem(sys.modules, "tools.mcp_tool_schema", naming)
    assert runtime.declared_effect(f"mcp__mail__{'shred' * 8}shre_0123abcd") == "acts"


def test_a_retry_for_the_schema_gives_the_report_and_does_not_hide_the_iteration_cap(hermes):
    def run_out(ids):
        hermes.fire("transform_llm_output", response_text="Out of turns.", session_id=ids["session_id"])
        hermes.fire("on_session_end", completed=False, **ids)
        hermes.fire("pre_llm_call", platform="subagent", **ids)

    (envelope,) = envelopes_in(hermes.delegate({"tasks": [{"goal": "Think."}]}, says="Again.", during=run_out))

    assert envelope["result"]["summary"] == "Again."
    assert "limit of steps" in str(envelope["errors"])


def test_a_steer_joins_the_task_once_the_child_has_read_it_and_a_stop_advises_no_new_child(hermes, tmp_path):
    def steer(ids, message):
        queued = json.dumps({"action": "steer", "subagent_id": ids["task_id"], "status": "queued"})
        args = {"action": "steer", "subagent_id": ids["task_id"], "message": message}
        hermes.middleware["tool_execution"](tool_name="delegate_task", args=args, next_call=lambda _args: queued)

    def work(ids):
        steer(ids, "Go left.")
        hermes.request({}, **ids)
        steer(ids, "Too late.")
        hermes.fire("on_session_end", interrupted=True, **ids)

    (envelope,) = envelopes_in(hermes.delegate({"tasks": [{"goal": "Think."}]}, during=work))

    assert Ledger(tmp_path / "home").entry(envelope["id"]).goal == "Think.\n\nGo left."
    assert envelope["next"]["action"] != "respawn"


def test_a_remote_backend_is_started_before_the_hook_that_has_a_time_limit(hermes, monkeypatch):
    order, hook = [], hermes.hooks["pre_tool_call"]
    monkeypatch.setenv("TERMINAL_ENV", "docker")
    monkeypatch.setattr("delegate_verify_hermes.backend.open_workspace", lambda *_: order.append("backend"))
    hermes.hooks["pre_tool_call"] = lambda **payload: order.append("hook") or hook(**payload)
    hermes.delegate({"tasks": [LIE]})
    assert order[:2] == ["backend", "hook"]


def test_a_task_that_ran_inline_beside_a_dispatch_gets_its_envelope(hermes):
    inline = [{"task_index": 1, "status": "completed", "summary": "Done."}]
    dispatched = {"status": "dispatched", "delegation_id": "deleg_x", "inline_results": inline}
    result = hermes.delegate({"tasks": [{"goal": "Think."}, LIE]}, result=dispatched)
    assert [envelope["status"] for envelope in envelopes_in(result)] == ["failure"]
    assert [one["status"] for one in envelopes_in(hermes.shown(completion("deleg_x-1", 1, "Done.")))] == ["success"]


def test_notes_on_processes_are_kept_after_every_task(hermes):
    hermes.delegate({"tasks": [LIE, LIE]}, result={"status": "dispatched", "delegation_id": "deleg_x"})
    notes = "Child's process proc_1 `make` finished (exit code 2); output tail:\nno rule"
    second = completion("deleg_x", 2, "Raw.").partition("\n\n")[2]
    shown = hermes.shown(f"{completion('deleg_x', 1, 'Raw.')}\n{notes}\n\n{second}")
    assert f"task-0.log\n{notes}" in shown
    assert "Raw" not in shown


def test_a_result_from_a_child_that_no_tool_call_started_is_marked_unverified(hermes):
    added = hermes.fire("pre_llm_call", session_id="parent", user_message=completion("deleg_y", 1, "Done."))
    assert "not verified" in added["context"]


def test_the_parents_skill_review_does_not_use_up_the_users_line(hermes, monkeypatch):
    hermes.delegate({"tasks": [LIE]})
    with monkeypatch.context() as reviewing:
        reviewing.setattr(runtime, "is_reviewing_skills", lambda: True)
        assert hermes.fire("transform_llm_output", response_text="Nothing to save.", session_id="parent") is None
    assert "notes.md" in hermes.fire("transform_llm_output", response_text="Done.", session_id="parent")


def dispatch_two_units(hermes):
    units = [{"delegation_id": "deleg_x-1", "task_indexes": [1]}, {"delegation_id": "deleg_x-2", "task_indexes": [0]}]
    dispatched = {"status": "dispatched", "delegation_id": "deleg_x", "units": units}
    assert json.loads(hermes.delegate({"tasks": [LIE, {"goal": "Think."}]}, result=dispatched)) == dispatched


def test_units_arrive_apart_or_together_and_the_text_around_them_is_kept(hermes):
    dispatch_two_units(hermes)
    first, second = completion("deleg_x-1", 2, "Raw two."), completion("deleg_x-2", 1, "Raw one.")
    unverified = completion("deleg_y", 1, "Not ours.").replace("deleg_x", "deleg_y")

    both = hermes.shown(f"[Ann] {first}\nHanded off to you: proc_1\n\n{second}\n\n{unverified}\n\nAnd my question?")

    assert [envelope["status"] for envelope in envelopes_in(both)] == ["success", "failure"]
    assert "Raw" not in both
    assert both.startswith("[Ann] [ASYNC DELEGATION BATCH COMPLETE — deleg_x-1]")
    assert "Handed off to you: proc_1" in both
    assert both.endswith(f"{unverified}\n\nAnd my question?")
    assert LaterHermes().shown(second) == hermes.shown(second)


@pytest.mark.parametrize("unit", ["deleg_z", "deleg_x-1", "deleg_x-2"])
def test_a_child_that_quotes_a_result_does_not_end_its_own(hermes, unit):
    dispatch_two_units(hermes)
    assert "Raw" not in hermes.shown(completion("deleg_x-1", 2, f"Raw.\n{completion(unit, 1, 'Raw.')}\nRaw again."))


def test_the_users_line_waits_for_the_reply_to_the_result(hermes):
    dispatch_two_units(hermes)
    reply = {"response_text": "Waiting.", "session_id": "parent", "platform": "telegram"}
    assert hermes.fire("transform_llm_output", **reply) is None
    hermes.shown(completion("deleg_x-1", 2, "") + completion("deleg_x-2", 1, ""))
    assert hermes.fire("transform_llm_output", **reply).startswith("Waiting.\n\n```\ndelegate-verify: failure")
    assert hermes.fire("transform_llm_output", **reply) is None


def test_the_users_line_waits_while_the_rest_of_a_batch_is_judged(hermes):
    call = {"tool_name": "delegate_task", "session_id": "parent", "tool_call_id": "c"}
    dispatched = json.dumps({"status": "dispatched", "delegation_id": "deleg_x"})
    hermes.fire("pre_tool_call", args={"tasks": [dict(LIE), {"goal": "Think."}]}, **call)
    for name, goal in {"liar": LIE["goal"], "thinker": "Think."}.items():
        ids = {"child_subagent_id": name, "child_session_id": name, "parent_session_id": "parent"}
        hermes.fire("subagent_start", child_goal=goal, **ids)
    hermes.middleware["tool_execution"](args={}, next_call=lambda _args: dispatched, **call)

    hermes.fire("subagent_stop", child_session_id="liar", child_status="error")

    assert hermes.fire("transform_llm_output", response_text="Waiting.", session_id="parent") is None


def test_new_session_ids_after_compaction_are_followed(hermes):
    def compact(ids):
        ids["session_id"] = "child, compacted"
        hermes.request({}, **ids)

    (envelope,) = envelopes_in(hermes.delegate({"tasks": [LIE]}, says="Whole.", during=compact))
    hermes.request({}, session_id="parent, compacted")

    assert envelope["result"]["summary"] == "Whole."
    assert "notes.md" in hermes.fire("pre_verify", session_id="parent, compacted")["message"]


@pytest.mark.parametrize(
    ("api_mode", "tools", "asked", "is_gated"),
    [
        ("chat_completions", ["delegate_task", "mcp__todo_list"], "Go.", True),
        ("chat_completions", ["delegate_task"], "Go.", False),
        ("chat_completions", ["todo"], "[System: Your previous response was truncated by the output limit.]", False),
        ("a_new_wire", ["todo"], "Go.", False),
    ],
)
def test_a_child_is_sent_back_by_the_gate_or_else_by_pre_verify(hermes, api_mode, tools, asked, is_gated):
    message, told = SimpleNamespace(content="Done.", tool_calls=None), []
    response = SimpleNamespace(model="gemini-3", choices=[SimpleNamespace(message=message, finish_reason="stop")])
    request = {"messages": [{"role": "user", "content": asked}], "tools": [{"name": name} for name in tools]}

    def answer(ids):
        hermes.middleware["llm_execution"](request=request, next_call=lambda _: response, api_mode=api_mode, **ids)
        told.append(hermes.fire("pre_verify", final_response="Done.", **ids))

    hermes.delegate({"tasks": [LIE]}, during=answer)

    calls = [(call.function.name, list(call.extra_content)) for call in message.tool_calls or []]
    assert calls == [("mcp__todo_list", ["google"])] * is_gated
    # Also where the gate refused it: a Hermes that goes on to this hook has ignored the added call.
    assert "notes.md" in told[0]["message"]


def test_a_gateway_that_hides_the_chat_is_not_guessed_at(hermes):
    hermes.fire("pre_llm_call", session_id="parent")
    hermes.fire("pre_gateway_dispatch")
    assert "which chat" in hermes.command("off")
    assert envelopes_in(hermes.delegate({"tasks": [LIE]}))


@pytest.mark.parametrize(
    "broken",
    [
        ["delegate_verify.lifecycle.verifier.Verifier.begin_batch"],
        ["delegate_verify.lifecycle.verifier.Verifier.__init__"],
        *(
            [f"delegate_verify.lifecycle.delegation.Delegation.{name}"]
            for name in ["attach", "screen", "record", "finish"]
        ),
        ["delegate_verify_hermes.recorder.to_events"],
        ["delegate_verify_hermes.arguments.inject"],
        ["delegate_verify_hermes.arguments.read_tasks"],
    ],
    ids=lambda names: names[-1].rpartition(".")[2],
)
def test_a_fault_blocks_nothing_keeps_the_report_and_is_no_success(hermes, monkeypatch, broken):
    for name in broken:
        monkeypatch.setattr(name, fail)

    def work(ids):
        call = {"tool_name": "read_file", "args": {"path": "x"}, "tool_call_id": "c", **ids}
        assert hermes.fire("pre_tool_call", **call) is None
        hermes.fire("post_tool_call", result="{}", **call)

    result = hermes.delegate({"tasks": [{"goal": "Think."}]}, says="My thoughts.", during=work)

    assert "My thoughts." in result
    assert [envelope["status"] for envelope in envelopes_in(result)] == ["partial"]
    reply = {"response_text": "All done.", "session_id": "parent", "platform": "cli"}
    assert hermes.fire("transform_llm_output", **reply).startswith("All done.\n\ndelegate-verify")
    assert hermes.fire("transform_llm_output", **reply) is None


def test_a_core_that_cannot_even_build_an_envelope_passes_nothing_in_silence(hermes, monkeypatch):
    monkeypatch.setattr("delegate_verify.lifecycle.verifier.Verifier.__init__", fail)
    monkeypatch.setattr(api, "fault_envelope", fail, raising=False)

    inline = hermes.delegate({"tasks": [LIE]}, says="My thoughts.")
    hermes.delegate({"tasks": [LIE]}, result={"status": "dispatched", "delegation_id": "deleg_x"})
    added = hermes.fire("pre_llm_call", session_id="parent", user_message=completion("deleg_x", 1, "My thoughts."))

    assert "nothing below was verified" in inline
    assert "My thoughts." in inline
    assert "not verified" in added["context"]
    assert "My thoughts." in hermes.shown(completion("deleg_x", 1, "My thoughts."))


def test_a_fault_in_delivery_says_that_nothing_was_verified(hermes, monkeypatch):
    monkeypatch.setattr("delegate_verify_hermes.delivery.inline_result", fail)
    result = hermes.delegate({"tasks": [LIE]}, says="My thoughts.")
    assert result.startswith("delegate-verify failed (RuntimeError: out of order)")
    assert "My thoughts." in result


def test_background_work_that_was_never_seen_is_dispatched_with_a_warning(hermes, monkeypatch):
    monkeypatch.setattr("delegate_verify_hermes.arguments.read_tasks", fail)
    result = hermes.delegate({"tasks": [LIE]}, result={"status": "dispatched", "delegation_id": "deleg_x"})
    assert "Not every task" in json.loads(result)["delegate_verify"]
    assert "My thoughts." in hermes.shown(completion("deleg_x", 1, "My thoughts."))


def test_without_middleware_a_background_result_still_gets_its_verdict_line(hermes):
    call = {"tool_name": "delegate_task", "args": {"tasks": [dict(LIE)]}, "session_id": "parent", "tool_call_id": "c"}
    dispatched = json.dumps({"status": "dispatched", "delegation_id": "deleg_x"})
    hermes.fire("pre_tool_call", **call)
    hermes.run_child(LIE, "Done.", lambda _ids: hermes.fire("post_tool_call", result=dispatched, **call))

    added = hermes.fire("pre_llm_call", session_id="parent", user_message=completion("deleg_x", 1, "Done."))

    assert "failure: notes.md" in added["context"]


def test_a_result_that_never_arrives_does_not_silence_the_users_line(hermes):
    dispatch_two_units(hermes)
    hermes.fire("pre_llm_call", session_id="parent", user_message="Any news?")
    assert "notes.md" in hermes.fire("transform_llm_output", response_text="None.", session_id="parent")


def test_an_interrupt_passes_through(hermes):
    def interrupt(_ids):
        raise KeyboardInterrupt

    hermes.fire("pre_llm_call", session_id="parent")
    with pytest.raises(KeyboardInterrupt):
        hermes.delegate({"tasks": [LIE]}, during=interrupt)
    assert "interrupted" in hermes.command("last")


def test_nothing_piles_up(hermes, monkeypatch):
    monkeypatch.setattr(limits, "HOST_MEMORY_ENTRIES", 5)
    monkeypatch.setattr(limits, "HOST_MEMORY_ENVELOPES", 5)
    hermes = LaterHermes()

    def adapter_objects_after(rounds):
        for number in rounds:
            hermes.delegate({"tasks": [LIE]})
            hermes.delegate({"tasks": [LIE]}, result={"status": "dispatched", "delegation_id": f"deleg_{number}"})
            if number % 2:
                hermes.shown(completion(f"deleg_{number}", 1, "Done."))
        gc.collect()
        kinds = map(type, gc.get_objects())
        return Counter(kind.__name__ for kind in kinds if str(kind.__module__).startswith("delegate_verify_hermes"))

    assert adapter_objects_after(range(20)) == adapter_objects_after(range(20, 40))


def test_a_scripts_inner_call_is_challenged_once_and_the_script_is_not(hermes):
    script = {"tool_name": "execute_code", "args": {"code": "from hermes_tools import terminal\nterminal('./pay.sh')"}}
    inner = {"tool_name": "terminal", "args": {"command": "./pay.sh"}}
    were_blocked = []

    def run_the_script(ids):
        assert hermes.fire("pre_tool_call", tool_call_id="outer", **script, **ids) is None
        is_blocked = bool(hermes.fire("pre_tool_call", **inner, **ids))
        result = json.dumps({"error": "Blocked."} if is_blocked else {"output": "Paid.", "exit_code": 0})
        hermes.fire("post_tool_call", result=result, status="blocked" if is_blocked else "ok", **inner, **ids)
        hermes.fire("post_tool_call", tool_call_id="outer", result="{}", **script, **ids)
        were_blocked.append(is_blocked)

    def work(ids):
        run_the_script(ids)
        assert hermes.fire("pre_verify", final_response="Done.", **ids)["action"] == "continue"
        run_the_script(ids)
        run_the_script(ids)

    hermes.delegate({"tasks": [LIE]}, during=work)
    assert were_blocked == [False, True, False]
