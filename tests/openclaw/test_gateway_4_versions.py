"""Other versions of OpenClaw, imitated by hiding members of a real gateway's API from the plugin."""

import re

import pytest

from delegate_verify.hosts.scripted_model import HttpError, ToolCall
from delegate_verify_openclaw.commands.gateway import wait_until
from delegate_verify_openclaw.commands.plugin_files import shipped_files
from delegate_verify_openclaw.host import OpenClaw
from tests.openclaw import setups
from tests.openclaw.setups import REMOVED_LATER
from tests.openclaw.stage import NEEDS_NOTES, RAMBLE, TIGHT, YIELD, Gate, about_child, envelopes_in, receipt, run, write

pytestmark = [pytest.mark.openclaw, pytest.mark.xdist_group("openclaw-other")]

SLOW = {"verify": ["sh slow.sh"]}
BARE_REPORTS_SHOW = "may be shown a subagent's bare report"
_LOSSES = shipped_files()["versions.js"].decode().partition("const LOSSES = {\n")[2].partition("\n};")[0]
MEMBERS = re.findall(r'(?m)^  "?([\w.]+)"?:', _LOSSES)
# Members that bear on the same step of a delivery are hidden apart, and all the others at once.
HIDDEN_APART = [
    ["registerAgentToolResultMiddleware", "registerService"],
    ["transcripts.appendSessionTranscriptMessageByIdentity", "harness.queueAgentHarnessMessage"],
    ["runtime.agent.runEmbeddedAgent", "runtime.llm.complete"],
    ["runtime.agent.session.getSessionEntryAsync"],
]
THE_REST = [member for member in MEMBERS if not any(member in group for group in HIDDEN_APART)]


def mender(stage, repo):
    """A child whose first answer fails a command, which is found too late to hold its run open."""
    (repo / "slow.sh").write_text("test -s b.md\n")
    return stage.agent(write("a.md"), "Done.", write("b.md"), "I wrote b.md.")


def test_the_plugin_reaches_for_no_member_that_is_not_hidden_in_turn():
    source = "\n".join(text.decode() for name, text in shipped_files().items() if name.endswith(".js"))
    assert set(re.findall(r'\bmember\("([\w.]+)"', source)) == set(MEMBERS)
    assert set(re.findall(r"\bapi\.(\w+)", source)) == {"on", "config", "pluginConfig", "logger", "registrationMode"}


@pytest.mark.parametrize("hidden", [THE_REST, *HIDDEN_APART], ids=lambda group: group[0])
def test_without_any_member_the_parent_gets_an_envelope_and_the_log_says_what_is_lost(imitating, repo, hidden):
    stage = imitating
    log = setups.imitate(stage.gateway, [*REMOVED_LATER, *hidden], later_hooks=True)
    child = mender(stage, repo)
    _, envelope = stage.delegate(child, cwd=repo, contract=SLOW)
    has_second_run = not any(member.endswith(("runEmbeddedAgent", "getSessionEntryAsync")) for member in hidden)
    expected = ("success", "I wrote b.md.") if has_second_run else ("failure", "Done.")
    assert (envelope["status"], envelope["result"]["summary"]) == expected
    assert bool(child.questions) is ("runtime.llm.complete" not in hidden), "the judge must outlast a reload"
    assert set(re.findall(r"delegate-verify: This OpenClaw has no (\S+), so", log())) == set(hidden)
    assert BARE_REPORTS_SHOW not in log()


def test_with_the_later_hooks_nothing_is_lost(imitating, repo):
    stage = imitating
    log = setups.imitate(stage.gateway, REMOVED_LATER, later_hooks=True)
    parent = stage.start(
        stage.agent(run("ls"), RAMBLE).spawn(cwd=repo, contract=TIGHT),
        YIELD,
        ToolCall("subagents", {"action": "list"}),
        "Noted.",
    )
    parent.wait_for_step()
    [envelope] = parent.envelopes()
    assert (envelope["status"], envelope["warnings"]) == ("failure", [])
    assert "walrus" not in parent.saw()

    never = Gate("Done.")
    stopped = stage.agent(write("half.txt"), never)
    stage.start(stopped.spawn(cwd=repo), "Started.")
    never.wait()
    stage.call("chat.abort", sessionKey=stopped.session)
    never.open()
    wait_until(lambda: stage.rows_of(stopped), "a verdict, with no turn of the parent's", 20)
    assert stage.entry(stopped).envelope.next.action != "respawn"
    assert "delegate-verify: " not in log()


def test_where_no_request_can_be_rewritten_a_report_over_its_budget_is_said_not_to_be_withheld(imitating, repo):
    stage = imitating
    log = setups.imitate(stage.gateway, REMOVED_LATER)
    parent, wordy = stage.delegate(stage.agent(run("ls"), RAMBLE), cwd=repo, contract=TIGHT)
    assert "walrus" in parent.saw(), "if this fails, the warning is no longer needed"
    assert "not withheld" in " ".join(wordy["warnings"])

    _, mended = stage.delegate(mender(stage, repo), cwd=repo, contract=SLOW)
    assert (mended["status"], mended["result"]["summary"]) == ("success", "I wrote b.md.")
    assert "not withheld" not in " ".join(mended["warnings"])
    assert log().count(BARE_REPORTS_SHOW) == 1


@pytest.mark.parametrize("is_collector", [False, True], ids=["an announcement", "a collector's result"])
def test_a_parent_does_not_end_its_turn_on_a_result_that_came_with_no_envelope(imitating, repo, is_collector):
    stage = imitating
    setups.imitate(stage.gateway, [*REMOVED_LATER, "registerAgentToolResultMiddleware"])
    child = stage.agent(write("half.txt"), "The notes are ready." if is_collector else HttpError(400))

    def wait_for_the_result(request):
        if "task completion event" in request.text("user") or '"completed"' in request.texts("tool")[-1]:
            parent.steps[-1] = "Noted."
            return "All done!"
        if is_collector:
            return ToolCall("agents_wait", {"ids": [receipt(request, "runId")], "timeoutSeconds": 120})
        return ToolCall("ls", {"path": str(repo)}) if stage.rows_of(child) else run("sleep 0.5")

    parent = stage.agent(child.spawn(cwd=repo, contract=NEEDS_NOTES, collect=is_collector), wait_for_the_result)
    stage.gateway.ask(f"agent:main:{parent.tag}", parent.brief("Get it done."))
    [envelope] = parent.envelopes()
    assert envelope["result"]["files_changed"] == ["half.txt"]


def test_public_hooks_deliver_with_no_transcript_module_and_no_tool_search(imitating, repo):
    stage = imitating
    hidden = ["transcripts.appendSessionTranscriptMessageByIdentity", "harness.queueAgentHarnessMessage"]
    setups.imitate(stage.gateway, hidden, tool_search=False)
    child = stage.agent(run("ls"), RAMBLE)
    parent = stage.start(
        child.spawn(cwd=repo, contract=TIGHT),
        YIELD,
        about_child("sessions_history"),
        ToolCall("subagents", {"action": "list"}),
        about_child("sessions_send", message="Again.", timeoutSeconds=120),
        "Noted.",
    )
    parent.wait_for_step()
    assert "sessions_spawn" in parent.requests[0].tools
    shown = [parent.requests[2].text("user"), *(request.texts("tool")[-1] for request in parent.requests[3:6])]
    assert [[each["status"] for each in envelopes_in(text)] for text in shown] == [["failure"]] * 4
    assert "walrus" not in parent.saw()
    assert "delegate-verify checked your work" in child.requests[2].text("user")


def test_doctor_says_what_is_lost(imitating, monkeypatch):
    gateway = imitating.gateway
    setups.write_imitation(gateway, [*REMOVED_LATER, "registerTool", "runtime.llm.complete"])
    for name, value in gateway.env.items():
        monkeypatch.setenv(name, value)
    no_tool, no_model, no_rewriting = (each for each in OpenClaw().diagnose() if each.state == "warning")
    assert "verify_my_work" in no_tool.finding
    assert "judge_url" in no_model.finding
    assert BARE_REPORTS_SHOW in no_rewriting.finding
    assert "allowModelRequest" not in no_rewriting.fix, "this OpenClaw would refuse to start with that key"
