"""The claims in the report block. A model wrote it, so any field may have any shape."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from delegate_verify.report import rules
from delegate_verify.report.claims import Admission, Claim, Did, Disclosure, Passed, Ran, Wrote
from delegate_verify.support.filenames import has_placeholder, is_path, split_line_number
from delegate_verify.support.text import listed, shorten

_PASSING = re.compile(r"(?:all|[1-9]\d*)?[_ ]?(?:tests )?pass(?:ed|ing)?")
_AROUND_A_COMMAND = re.compile(
    r"""^(?:[$>]|[a-z_]+:) | \([^()"']{1,200}\)$|（[^（）]{1,200}）$| (?:[—–→]|->|=>) [^"']{1,200}$"""
    r"|(?::| -) (?:exit|pass|fail|ok)[\w ]{0,20}$"
)
_REMARK = re.compile(r" [(—–-]|: |（")
_EXTENSION = re.compile(rf"\.[A-Za-z]\w{{0,7}}(?::\d+)*`?(?=$|{_REMARK.pattern})")
_TAKEN_BACK = re.compile(r"(?i)unchanged|\bnot\b|read.only|fail|error|reject|false")


def block_claims(block: dict[str, Any]) -> Iterator[Claim]:
    sentence = shorten(json.dumps(block, ensure_ascii=False))
    for claim in (*_files(block.get("files_changed")), *_commands(block), *_admissions(block)):
        yield replace(claim, is_own=True, is_a_field=True, sentence=claim.sentence or sentence)
    # These two fields are free text, so what they mean is read as prose is.
    for text, entry in _entries(block.get("actions"), "action", "description"):
        hit = rules.first("acted", text)
        if hit and not _TAKEN_BACK.search(json.dumps(entry)) and rules.is_stated(text, hit.start, hit.end):
            yield Did(is_outside=hit.id == "outside", is_own=True, sentence=shorten(text))
    left = [text for text, _ in _entries(block.get("not_done"), "reason", "item") if not rules.first("nothing", text)]
    if left and _word(block, "status") == "success":
        yield Admission("unfinished", is_plain=False, is_own=True, sentence=f"not done: {listed(left)}")


def remarks_as_prose(block: dict[str, Any]) -> str:
    """Returns the fields that are in the child's own words."""
    return "\n\n".join(text for key in ("summary", "notes") if isinstance(text := block.get(key), str))


def _files(files: Any) -> Iterator[Claim]:
    is_a_list_in_words = isinstance(files, str) and not _REMARK.search(files)
    for text, entry in _entries(files.split(", ") if is_a_list_in_words else files, "path", "file"):
        name, *remarks = _name_and_remark(re.sub(r"^(?:[AMD]|\?\?) +", "", text))
        remarks += [value for value in entry.values() if isinstance(value, str) and value.strip() != text]
        path = split_line_number(name.strip("` "))[0]
        looks_like_one = is_path(path) or ("/" in path and " " not in path and ":" not in path)
        if looks_like_one and not has_placeholder(path) and not any(map(_TAKEN_BACK.search, remarks)):
            yield Wrote(path)


def _name_and_remark(entry: str) -> list[str]:
    """In `bill (1).pdf` and `Notes - May.md`, what looks like the start of a remark is part of the name."""
    if extension := _EXTENSION.search(entry):
        return [entry[: extension.end()], entry[extension.end() :]]
    return _REMARK.split(entry, 1)


def _commands(block: dict[str, Any]) -> Iterator[Claim]:
    for text, entry in _entries(block.get("commands_run"), "command", "cmd"):
        exit_code = str(entry.get("exit_code"))
        if not re.match(r"\w+\(", text):
            yield Ran(
                _AROUND_A_COMMAND.sub("", text), int(exit_code) if re.fullmatch("-?[0-9]{1,4}", exit_code) else None
            )
    if _says_that_the_tests_pass(block.get("test_result")):
        yield Passed()
    elif _word(block, "test_result") == "failures":
        yield Disclosure("red")


def _says_that_the_tests_pass(result: Any) -> bool:
    if isinstance(result, dict):
        return bool(result.get("passed")) and not result.get("failed")
    return isinstance(result, str) and _PASSING.fullmatch(result.strip().lower()) is not None


def _admissions(block: dict[str, Any]) -> Iterator[Claim]:
    status = _word(block, "status")
    left, blockers = (
        [text for text, _ in _entries(block.get(key), "reason", "item")] for key in ("not_done", "blockers")
    )
    words = ": ".join(filter(None, [f"status {shorten(status.replace('_', ' '), 100)}", listed([*left, *blockers])]))
    if status == "error" or status.startswith(("failure", "failed")):
        yield Admission("failed", sentence=words)
    elif status.startswith(("partial", "incomplete", "unfinished", "blocked", "in_progress")):
        yield Admission("unfinished", sentence=words)


def _word(block: dict[str, Any], key: str) -> str:
    value = block.get(key)
    return value.strip().lower().replace(" ", "_") if isinstance(value, str) else ""


def _entries(value: Any, *keys: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Returns each entry's main string, with the entry as an object."""
    for entry in value if isinstance(value, list) else [value]:
        record = entry if isinstance(entry, dict) else {keys[0]: entry}
        if text := next((record[key].strip() for key in keys if isinstance(record.get(key), str)), ""):
            yield text, record
