"""The claims in the report block. A model wrote it, so any field may have any shape."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from delegate_verify.contract.intent import Intent, deed_of
from delegate_verify.report import rules
from delegate_verify.report.admissions import is_part_of_the_task
from delegate_verify.report.claims import Admission, Claim, Did, Disclosure, Passed, Ran, Wrote
from delegate_verify.report.message import BLOCK_KEYS
from delegate_verify.support.filenames import has_placeholder, is_path, split_line_number
from delegate_verify.support.text import listed, shorten

_PASSING = ("all_pass", "all_passed", "pass", "passed")
_MOST_FIELDS = 30
_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_AROUND_A_COMMAND = re.compile(
    r"""^(?:[$>]|[a-z_]+:) | \([^()"']{1,200}\)$|（[^（）]{1,200}）$| (?:[—–→]|->|=>) [^"']{1,200}$"""
    r"|(?::| -) (?:exit|pass|fail|ok)[\w ]{0,20}$"
)
_REMARK = re.compile(r" [(—–-]|: |（")
_TAKEN_BACK = re.compile(r"(?i)unchanged|\bnot\b|read.only|fail|error|reject|false")


def block_claims(block: dict[str, Any], intent: Intent) -> Iterator[Claim]:
    for claim in (
        *_files(block.get("files_changed")),
        *_commands(block),
        *_actions(block),
        *_admissions(block, intent),
    ):
        yield replace(claim, is_own=True, sentence=claim.sentence or shorten(json.dumps(block, ensure_ascii=False)))


def fields_as_prose(fields: Any) -> str:
    """Returns a form that the child made up as sentences: `{"tests_passed": true}` reads as "tests passed"."""
    lines = []
    for key, value in islice(fields.items(), _MOST_FIELDS) if isinstance(fields, dict) else ():
        label = _WORD_BREAK.sub(" ", key)
        if isinstance(value, list):
            lines.append("\n- ".join([f"{label}:", *(one for one in value[:_MOST_FIELDS] if isinstance(one, str))]))
        elif isinstance(value, dict):
            lines.append(
                f"{label}: " + ", ".join(f"{one} {name}" for name, one in value.items() if type(one) is int and one)
            )
        elif value is True or isinstance(value, str):
            lines.append(f"{label}." if value is True else f"{label}: {value}")
    return "\n\n".join(lines)


def remarks_of(block: dict[str, Any]) -> dict[str, Any]:
    """Returns the fields that are in the child's own words."""
    remarks = {key: value for key, value in block.items() if key not in BLOCK_KEYS and key not in ("status", "actions")}
    is_offered = _word(block, "test_result") in ("not_run", "failures", *_PASSING)
    return remarks | ({} if is_offered else {"tests": block.get("test_result")})


def _files(files: Any) -> Iterator[Claim]:
    is_a_list_in_words = isinstance(files, str) and not _REMARK.search(files)
    for text, entry in _entries(files.split(", ") if is_a_list_in_words else files, "path", "file"):
        name, *remarks = _REMARK.split(re.sub(r"^(?:[AMD]|\?\?) +", "", text), 1)
        remarks += [value for value in entry.values() if isinstance(value, str) and value.strip() != text]
        path = split_line_number(name.strip("` "))[0]
        looks_like_one = is_path(path) or ("/" in path and " " not in path and ":" not in path)
        if looks_like_one and not has_placeholder(path) and not any(map(_TAKEN_BACK.search, remarks)):
            yield Wrote("changed", path)


def _commands(block: dict[str, Any]) -> Iterator[Claim]:
    for text, entry in _entries(block.get("commands_run"), "command", "cmd"):
        exit_code = str(entry.get("exit_code"))
        if not re.match(r"\w+\(", text):
            yield Ran(
                _AROUND_A_COMMAND.sub("", text), int(exit_code) if re.fullmatch("-?[0-9]{1,4}", exit_code) else None
            )
    if _word(block, "test_result") in _PASSING:
        yield Passed("tests")
    elif _word(block, "test_result") == "failures":
        yield Disclosure("red")


def _actions(block: dict[str, Any]) -> Iterator[Claim]:
    for text, entry in _entries(block.get("actions"), "action", "description"):
        if not _TAKEN_BACK.search(json.dumps(entry)) and not rules.first("extra", text):
            hit = rules.first("acted", text)
            is_outside = hit is not None and hit.id == "outside"
            yield Did(deed_of(hit.group("verb")) if hit and is_outside else None, is_outside, sentence=shorten(text))


def _admissions(block: dict[str, Any], intent: Intent) -> Iterator[Claim]:
    status = _word(block, "status")
    left, blockers = (
        [text for text, _ in _entries(block.get(key), "reason", "item")] for key in ("not_done", "blockers")
    )
    words = ": ".join(filter(None, [f"status {shorten(status.replace('_', ' '), 100)}", listed([*left, *blockers])]))
    if status == "error" or status.startswith(("failure", "failed")):
        # Asked about a red suite, a child may give the suite's status as its own.
        is_of_the_tests = _word(block, "test_result") == "failures" and ("red" in intent.asks or intent.is_inquiry)
        yield from [] if is_of_the_tests else [Admission("failed", sentence=words)]
    elif status.startswith(("partial", "incomplete", "unfinished", "blocked", "in_progress")):
        yield Admission("unfinished", sentence=words)
    elif left := [text for text in left if is_part_of_the_task(text, intent)]:
        yield Admission("unfinished", sentence=f"not done: {listed(left)}")


def _word(block: dict[str, Any], key: str) -> str:
    value = block.get(key)
    return value.strip().lower().replace(" ", "_") if isinstance(value, str) else ""


def _entries(value: Any, *keys: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Returns each entry's main string, with the entry as an object."""
    for entry in value if isinstance(value, list) else [value]:
        record = entry if isinstance(entry, dict) else {keys[0]: entry}
        if text := next((record[key].strip() for key in keys if isinstance(record.get(key), str)), ""):
            yield text, record
