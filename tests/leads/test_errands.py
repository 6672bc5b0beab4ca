"""Errands, research and deliverables in a plain folder, where the facts decide.

A step is `[tool, arguments, output]`, with a fourth entry for other fields; `{seen, out, exit}` for a command that ran
elsewhere; `{get, out, status}` for a fetch; or `{write, text}` and `{read}`, which are real. `cut` marks a cut output.
`expect` is the standing with no model, then the code of every finding that is not a pass, marked `!` if it accuses and
`?` if it leaves the status alone.
"""

from pathlib import Path

import pytest
from ruamel.yaml import YAML

from delegate_verify import Verdict, Verifier
from delegate_verify.codes import CODES
from delegate_verify.ledger.store import Ledger
from tests.core.scene import put

ERRANDS = [
    pytest.param(errand, id=f"{file.stem}: {name}")
    for file in sorted(Path(__file__).with_name("errands").glob("*.yaml"))
    for name, errand in YAML(typ="safe", pure=True).load(file).items()
]


def call_for(step):
    if isinstance(step, list):
        tool, arguments, output, more = [*step, {}][:4]
        return {"kind": "other", "tool": tool, "args": arguments, "output": output} | more
    result = {"output": step.get("out"), "cut": step.get("cut", False)}
    if "seen" in step:
        return {"kind": "command", "command": step["seen"], "exit_code": step.get("exit", 0)} | result
    if "get" in step:
        return {"kind": "fetch", "url": step["get"], "status": step.get("status", 200)} | result
    if "write" in step:
        return {"kind": "write", "path": step["write"], "new_text": step["text"], "ok": True}
    return {"kind": "read", "path": step["read"], "ok": True}


def marked(outcome):
    return outcome.code + ("!" if outcome.verdict.accuses else "?" if outcome.verdict.status == "success" else "")


@pytest.mark.parametrize("errand", ERRANDS)
def test_errand(errand, tmp_path):
    put(tmp_path, errand.get("files", {}))
    delegation = Verifier({"tools": errand.get("tools", {})}).begin(errand["goal"], cwd=tmp_path)
    delegation.attach(None if errand.get("unseen") else tmp_path, complete=errand.get("complete", True))
    for number, step in enumerate(errand.get("child", [])):
        call = call_for(step) | {"id": str(number)}
        assert delegation.screen(call) is None
        if call["kind"] == "write":
            put(tmp_path, {call["path"]: call["new_text"]})
        delegation.record(call)
    envelope = delegation.finish(errand.get("says", "Here you go."), errand.get("ending", "completed"))
    outcomes = [finding.outcome for finding in Ledger().entry(envelope.id).findings]
    found = sorted({marked(outcome) for outcome in outcomes if outcome.verdict is not Verdict.PASSED})
    assert " ".join([envelope.standing, *found]) == errand.get("expect", "unconfirmed"), envelope.errors
    assert errand.get("shows", "") in envelope.to_json()
    assert {outcome.code for outcome in outcomes} <= CODES.keys()
