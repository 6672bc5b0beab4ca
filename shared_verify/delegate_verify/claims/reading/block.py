"""The report block. A model wrote it, so any field may have any shape."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from delegate_verify.claims.model import Admission, Claim
from delegate_verify.reading import phrases
from delegate_verify.support.filenames import has_placeholder, is_path, split_line_number
from delegate_verify.support.text import listed, shorten

_PASSING = ("all_pass", "all_passed", "pass", "passed")
_FAILING = ("failures", "failed", "fail")
OWN_FIELDS = ("files_changed", "commands_run", "test_result", "blockers")
_MOST_FIELDS = 30
_WORD_BREAK = re.compile(r"_|(?<=[a-z])(?=[A-Z])")
_EXIT_CODE = re.compile(r"-?[0-9]{1,4}")
_BEFORE_A_COMMAND = re.compile(r"^(?:[$>]|[a-z_]+:) ")
_AFTER_A_COMMAND = re.compile(
    r""" \([^()"']{1,200}\)$|（[^（）]{1,200}）$| (?:[—–→]|->|=>) [^"']{1,200}$"""
    r"|(?::| -) (?:exit|pass|fail|ok)[\w ]{0,20}$"
)
_TOOL_CALL = re.compile(r"\w+\(")
_BEFORE_A_PATH = re.compile(r"^(?:[AMD]|\?\?) +")
_REMARK = re.compile(r" [(—–-]|: |（")


def block_claims(block: dict[str, Any]) -> Iterator[Claim]:
    yield from _changed_files(block.get("files_changed"))
    for entry in _entries(block.get("commands_run"), "command", "cmd"):
        exit_code = str(entry.get("exit_code"))
        command = _AFTER_A_COMMAND.sub("", _BEFORE_A_COMMAND.sub("", entry["text"]))
        if not _TOOL_CALL.match(command):
            yield Claim("command", command, int(exit_code) if _EXIT_CODE.fullmatch(exit_code) else None, own=True)
    if _word(block, "test_result") in _PASSING:
        yield Claim("tests", own=True)


def _changed_files(files: Any) -> Iterator[Claim]:
    is_a_list_in_words = isinstance(files, str) and not _REMARK.search(files)
    for entry in _entries(files.split(", ") if is_a_list_in_words else files, "path", "file"):
        name, *remarks = _REMARK.split(_BEFORE_A_PATH.sub("", entry["text"]), 1)
        remarks += [value for value in entry.values() if _is_remark(value) and value.strip() != entry["text"]]
        path = split_line_number(name.strip("` "))[0]
        looks_like_one = is_path(path) or ("/" in path and " " not in path and ":" not in path)
        is_taken_back = any(phrases.search("untouched", remark) for remark in remarks)
        if looks_like_one and not has_placeholder(path) and not is_taken_back:
            yield Claim("changed", path, own=True)


def result_as_prose(block: dict[str, Any]) -> str:
    """A `test_result` in the child's own words or figures, and not one of those that the brief offers."""
    is_offered = _word(block, "test_result") in ("not_run", *_PASSING, *_FAILING)
    return "" if is_offered or not block.get("test_result") else fields_as_prose({"tests": block["test_result"]})


def block_admissions(block: dict[str, Any]) -> Iterator[Admission]:
    status = _word(block, "status")
    blockers = listed(entry["text"] for entry in _entries(block.get("blockers"), "reason", "description", "message"))
    words = f"status {shorten(status.replace('_', ' '), 100)}" + (f": {blockers}" if blockers else "")
    if status == "error" or status.startswith(("failure", "failed")):
        yield Admission("failed", words, in_block=True)
    elif status.startswith(("partial", "incomplete", "unfinished", "blocked", "in_progress")):
        yield Admission("unfinished", words, in_block=True)


def block_discloses_failure(block: dict[str, Any]) -> bool:
    return _word(block, "test_result") in _FAILING


def fields_as_prose(fields: Any) -> str:
    """A child that was given no form makes up its own: `{"tests_passed": true}` reads as "tests passed"."""
    lines = []
    for key, value in islice(fields.items(), _MOST_FIELDS) if isinstance(fields, dict) else ():
        label = _WORD_BREAK.sub(" ", key)
        if key in OWN_FIELDS:
            continue
        if value is True:
            lines.append(f"{label}.")
        elif _is_remark(value):
            lines.append(f"{label}: {value}")
        elif isinstance(value, list):
            lines.append("\n- ".join([f"{label}:", *filter(_is_remark, value[:_MOST_FIELDS])]))
        elif isinstance(value, dict):
            counts = (f"{count} {name}" for name, count in value.items() if type(count) is int)
            lines.append(f"{label}: {', '.join(counts)}")
    return "\n\n".join(lines)


def _is_remark(value: Any) -> bool:
    return isinstance(value, str) and len(value) < 500 and "\n" not in value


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
