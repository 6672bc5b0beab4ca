"""What the models pay, in tokens of four bytes."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import Figure, make_repository
from delegate_verify import Question, Verifier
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
    yield from _drafting(repository)
    yield Figure("the contract argument's schema", count_tokens(json.dumps(ARGUMENT_SCHEMA)), 400, " tokens")


def _drafting(repository: Path) -> Iterator[Figure]:
    """Eight items of the longest wording that is asked for, and a rule, after 500 messages that were read earlier."""
    rule = "Never mail a customer without showing me the text first."
    what = "The notes of week {} are in notes.md, under their date"
    checklist = [{"what": what.format(week), "quote": "Write notes.md"} for week in range(8)]
    found = [{"rule": 1, "quote": rule, "blocks": ["tool:mail_send"]}]
    answer = json.dumps({"rules": found, "tasks": [{"checklist": checklist, "rules": [{"rule": 1}]}]})
    tokens = []

    def model(question: Question) -> str:
        tokens.append(count_tokens(question.instructions + question.text + json.dumps(question.schema) + answer))
        return answer

    verifier = Verifier(ask=model)
    for messages in ([rule, *["What else is on for this week?"] * 500], ["Thanks. Now the notes, please."]):
        for message in messages:
            verifier.note_user_message("chat", message)
        delegation = verifier.begin("Write notes.md, and mail it to jo@example.test.", cwd=repository, parent="chat")
        delegation.note_tools(f"mcp__office__tool_{number}" for number in range(30))
        brief = delegation.brief
    yield Figure("a draft late in a long conversation", tokens[-1], 1_500, " tokens")
    yield Figure("the brief with a rule and eight items", count_tokens(brief), 400, " tokens")
