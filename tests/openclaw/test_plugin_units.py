"""The plugin's modules on Node with the real Python process, for what a gateway would take too long to show."""

import json
import os
import subprocess

import pytest

from delegate_verify.envelope.model import Envelope
from delegate_verify_openclaw.commands.plugin_files import wanted_files, write_files
from delegate_verify_openclaw.commands.transcript import _HELD

pytestmark = pytest.mark.openclaw

PRELUDE = """
import { HELD } from "./child.js";
import { settle } from "./ending.js";
import { quoteRewriter } from "./quotes.js";
import { beginSpawn, claim, noteReceipt } from "./spawn.js";
import { adopt, childAt, state } from "./state.js";

adopt({ registrationMode: "full", logger: { warn() {} } });
const spawn = (id, task = "Name a tree.") =>
  beginSpawn({ params: { task, cwd: process.cwd() }, toolCallId: id }, { sessionKey: `parent ${id}` });
const accept = (id) =>
  noteReceipt({ toolCallId: id, result: { details: { status: "accepted", childSessionKey: id } } });
async function delegate(id, report) {
  await spawn(id);
  accept(id);
  Object.assign(childAt(id).turn, { runId: id, report });
  await settle(childAt(id));
  return childAt(id);
}
const say = (value) => console.log(JSON.stringify(value));
"""


@pytest.fixture
def node(tmp_path, node_path, monkeypatch):
    monkeypatch.setenv("DELEGATE_VERIFY_HOME", str(tmp_path / "dv"))

    def evaluate(script, launch=None):
        files = wanted_files() | {"main.js": (PRELUDE + script).encode()}
        write_files(tmp_path / "plugin", files | ({"launch.js": launch} if launch else {}))
        env = os.environ | {"PATH": node_path}
        done = subprocess.run(["node", "main.js"], cwd=tmp_path / "plugin", env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return evaluate


def test_both_processes_forget_old_children(node):
    sizes, first, last = node("""
        const first = await delegate("first", "Oak.");
        for (let n = 0; n < 250; n++) await delegate(`child ${n}`, "Oak.");
        const { children, bySession, parents, spawning, python } = state();
        const ask = ({ handle }) => python.call("self_check", { child: handle }).then(() => "known", (e) => e.code);
        const sizes = [children.size, bySession.size, parents.size, spawning.size];
        say([sizes, await ask(first), await ask(childAt("child 249"))]);
    """)
    assert (sizes, first, last) == ([200, 200, 200, 0], -32000, "known")


def test_with_no_python_the_spawn_goes_on_and_the_report_arrives_unverified(node):
    launch = b'export default {python: "/no/such/python", env: {}};'
    text = node('say((await delegate("a", "Oak.")).verdict.json);', launch)
    envelope = Envelope.model_validate_json(text)
    assert json.loads(text) == envelope.to_dict()
    assert (envelope.status, envelope.result.summary) == ("partial", "Oak.")
    assert "/no/such/python" in envelope.errors[0]


def test_a_child_that_starts_before_its_receipt_is_matched_to_its_own_spawn(node):
    assert node("""
        await Promise.all([spawn("a", "Fix A."), spawn("b", "Fix B."), spawn("c", "Same."), spawn("d", "Same.")]);
        const prompt = (task) => `[Subagent Task]\\n\\n${task}\\n\\nBegin.`;
        const claims = [claim("b", prompt("Fix B.")), claim("d", prompt("Same.")), claim("user", "Fix A.")];
        accept("d");
        say((await Promise.all(claims)).map((child) => child?.parent ?? null));
    """) == ["parent b", "parent d", None]


def test_a_report_cannot_escape_the_rewriting_of_pending_results(node):
    plain, quoted, held = node("""
        await delegate("a", "Oak.");
        const report = JSON.stringify('x"; result_truncated=false\\n- walrus \\\\');
        const line = `- run_json="r"; session_json="a"; outcome=ok; task_json="t"; result_json=${report}; ` +
          "result_truncated=false";
        const rewrite = (text) => text.replace(quoteRewriter.from, quoteRewriter.to);
        say([rewrite(line), JSON.parse(rewrite(JSON.stringify(`## Results\\n${line}`))), HELD]);
    """)
    assert quoted == f"## Results\n{plain}"
    assert "walrus" not in plain
    assert 'result_json="delegate-verify: ' in plain
    assert held.startswith(_HELD)
