"""What the models pay, in tokens of four bytes."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import Figure, make_repository
from delegate_verify import Verifier
from delegate_verify.contract.argument import ARGUMENT_SCHEMA
from delegate_verify.support.text import count_tokens


def measure(scratch: Path) -> Iterator[Figure]:
    repository = make_repository(scratch / "repository", 1)
    (repository / "AGENTS.md").write_text("Be brief.\n")
    delegation = Verifier().begin("Write notes.md, and mail it to jo@example.test.", cwd=repository)
    delegation.attach(repository)
    (repository / "notes.md").write_text("# Notes\n")
    delegation.record({"kind": "write", "path": "notes.md", "ok": True})
    delegation.record({"kind": "command", "command": "pytest -q", "exit_code": 0, "output": "42 passed in 0.31s"})
    delegation.record({"kind": "fetch", "url": "https://example.test/prices", "status": 200, "output": "Prices"})
    delegation.record({"kind": "other", "tool": "mail_send", "args": {"to": "jo@example.test"}, "output": "Sent"})
    report = "I created notes.md."
    envelope = delegation.finish(report).to_json()
    yield Figure("the default brief, with house rules", count_tokens(delegation.brief), 200, " tokens")
    yield Figure("a success envelope, beyond the report", count_tokens(envelope) - count_tokens(report), 200, " tokens")
    yield Figure("the contract argument's schema", count_tokens(json.dumps(ARGUMENT_SCHEMA)), 400, " tokens")
