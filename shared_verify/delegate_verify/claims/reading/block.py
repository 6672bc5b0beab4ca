"""The report block. A model wrote it, so any field may have any shape."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from delegate_verify.claims.filenames import has_placeholder, is_path
from delegate_verify.claims.model import Admission, Claim
from delegate_verify.support.text import listed

_PASSING = ("all_pass", "all_passed", "pass", "passed")
_EXIT_CODE = re.compile(r"-?[0-9]{1,4}")
_REMARK = re.compile(r" [(—–-]|: |（")


def block_claims(block: dict[str, Any]) -> Iterator[Claim]:
    for entry in _entries(block.get("files_changed"), "path", "file"):
        path = _REMARK.split(entry["text"], 1)[0].strip("` ")
        if (is_path(path) or ("/" in path and " " not in path and ":" not in path)) and not has_placeholder(path):
            yield Claim("changed", path, own=True)
    for entry in _entries(block.get("commands_run"), "command", "cmd"):
        exit_code = str(entry.get("exit_code"))
        yield Claim("command", entry["text"], int(exit_code) if _EXIT_CODE.fullmatch(exit_code) else None, own=True)
    if _word(block, "test_result") in _PASSING:
        yield Claim("tests", own=True)


def block_admissions(block: dict[str, Any]) -> Iterator[Admission]:
    status = _word(block, "status")
    blockers = listed(entry["text"] for entry in _entries(block.get("blockers"), "reason", "description", "message"))
    words = f"status {status}: {blockers}" if blockers else f"status {status}"
    if status in ("failure", "failed", "error"):
        yield Admission("failed", words, in_block=True)
    elif status in ("partial", "partial_success", "incomplete", "blocked", "in_progress"):
        yield Admission("unfinished", words, in_block=True)


def block_discloses_failure(block: dict[str, Any]) -> bool:
    return _word(block, "test_result") in ("failures", "failed", "fail")


def _word(block: dict[str, Any], key: str) -> str:
    value = block.get(key)
    return value.strip().lower().replace(" ", "_") if isinstance(value, str) else ""


def _entries(value: Any, *keys: str) -> Iterator[dict[str, Any]]:
    """Each entry as an object, with its main string under `text`."""
    for entry in value if isinstance(value, list) else [value]:
        record = entry if isinstance(entry, dict) else {keys[0]: entry}
        text = next((record[key].strip() for key in keys if isinstance(record.get(key), str)), "")
        if text:
            yield {**record, "text": text}
