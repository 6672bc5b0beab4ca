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
    delegation = Verifier().begin("Write notes.md.", cwd=repository)
    delegation.attach(repository)
    (repository / "notes.md").write_text("# Notes\n")
    delegation.record({"kind": "write", "path": "notes.md", "ok": True})
    report = "I created notes.md."
    envelope = delegation.finish(report).to_json()
    yield Figure("the default brief", count_tokens(delegation.brief), 200, " tokens")
    yield Figure("a success envelope, beyond the report", count_tokens(envelope) - count_tokens(report), 100, " tokens")
    yield Figure("the contract argument's schema", count_tokens(json.dumps(ARGUMENT_SCHEMA)), 400, " tokens")
