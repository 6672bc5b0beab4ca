"""Reads the claims in the JSON block that ends a report. A model wrote it, so any field may have any shape."""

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

# "passed", "all tests passing", "12 passed"
_PASSING = re.compile(r"(?:all|[1-9]\d*)?[_ ]?(?:tests )?pass(?:ed|ing)?")
# What models put around a command: "$ ls", "shell: ls", "ls (twice)", "ls -> 3 files", "ls: exit 0"
_AROUND_A_COMMAND = re.compile(
    r"""^(?:[$>]|[a-z_]+:) | \([^()"']{1,200}\)$|（[^（）]{1,200}）$| (?:[—–→]|->|=>) [^"']{1,200}$"""
    r"|(?::| -) (?:exit|pass|fail|ok)[\w ]{0,20}$"
)
# A tool's call, such as "read_file(a.py)", which is no shell command.
_TOOL_CALL = re.compile(r"\w+\(")
_EXIT_CODE = re.compile("-?[0-9]{1,4}")
# What git status puts before a name: "M a.py", "?? b.py"
_GIT_STATUS = re.compile(r"^(?:[AMD]|\?\?) +")
# The start of a remark after a name: "a.py (new)", "a.py - fixed", "a.py: fixed"
_REMARK = re.compile(r" [(—–-]|: |（")
_EXTENSION = re.compile(rf"\.[A-Za-z]\w{{0,7}}(?::\d+)*`?(?=$|{_REMARK.pattern})")
# A remark that takes the entry back: "a.py (unchanged)", "send mail: failed"
_TAKEN_BACK = re.compile(r"(?i)unchanged|\bnot\b|read.only|fail|error|reject|false")
_UNFINISHED_STATUSES = ("partial", "incomplete", "unfinished", "blocked", "in_progress")


def block_claims(block: dict[str, Any]) -> Iterator[Claim]:
    """Yields what the block claims: files written, commands run, test results, actions and admissions."""
    whole_block = shorten(json.dumps(block, ensure_ascii=False))
    for claim in (*_files(block.get("files_changed")), *_commands(block)):
        yield replace(claim, is_own=True, is_a_field=True, sentence=whole_block)
    yield from _admissions(block)
    # The next two fields are free text, so what they mean is read as prose is.
    for text, entry in _entries(block.get("actions"), "action", "description"):
        hit = rules.first("acted", text)
        if hit is None or _TAKEN_BACK.search(json.dumps(entry)):
            continue
        if rules.is_stated(text, hit.start, hit.end):
            yield Did(is_outside=hit.id == "outside", is_own=True, sentence=shorten(text))
    # The "nothing" rules match an entry such as "none".
    left = [text for text in _texts(block, "not_done") if not rules.first("nothing", text)]
    if left and _word(block, "status") == "success":
        yield Admission("unfinished", is_plain=False, is_own=True, sentence=listed(left))


def remarks_as_prose(block: dict[str, Any]) -> str:
    """Returns the report block's free-text `summary` and `notes`, to be read for claims along with the prose."""
    fields = [block.get("summary"), block.get("notes")]
    return "\n\n".join(text for text in fields if isinstance(text, str))


def _files(files: Any) -> Iterator[Claim]:
    """Yields a claim for each path in `files_changed`, unless a remark beside it takes that back."""
    if isinstance(files, str) and not _REMARK.search(files):
        files = files.split(", ")
    for text, entry in _entries(files, "path", "file"):
        name, *remarks = _name_and_remark(_GIT_STATUS.sub("", text))
        remarks += [value for value in entry.values() if isinstance(value, str) and value.strip() != text]
        path, _ = split_line_number(name.strip("` "))
        if _is_a_real_path(path) and not any(map(_TAKEN_BACK.search, remarks)):
            yield Wrote(path)


def _is_a_real_path(text: str) -> bool:
    """True if an entry of `files_changed` names a file or a folder, and is not a phrase, a URL or a placeholder."""
    if has_placeholder(text):
        return False
    is_one_word = " " not in text and ":" not in text
    return is_path(text) or ("/" in text and is_one_word)


def _name_and_remark(entry: str) -> list[str]:
    """Splits a `files_changed` entry such as "a.py (new)" into path and remark. "bill (1).pdf" is all path."""
    if extension := _EXTENSION.search(entry):
        return [entry[: extension.end()], entry[extension.end() :]]
    return _REMARK.split(entry, 1)


def _commands(block: dict[str, Any]) -> Iterator[Claim]:
    """Yields a claim for each shell command in the report block, and one if it says that the tests pass or fail."""
    for text, entry in _entries(block.get("commands_run"), "command", "cmd"):
        if _TOOL_CALL.match(text):
            continue
        written_code = str(entry.get("exit_code"))
        exit_code = int(written_code) if _EXIT_CODE.fullmatch(written_code) else None
        yield Ran(_AROUND_A_COMMAND.sub("", text), exit_code)
    if _says_that_the_tests_pass(block.get("test_result")):
        yield Passed()
    elif _word(block, "test_result") == "failures":
        yield Disclosure("red")


def _says_that_the_tests_pass(result: Any) -> bool:
    """True if a report block's `test_result` claims a pass, in words such as "12 passed" or as counts."""
    if isinstance(result, dict):
        return bool(result.get("passed")) and not result.get("failed")
    return isinstance(result, str) and _PASSING.fullmatch(result.strip().lower()) is not None


def _admissions(block: dict[str, Any]) -> Iterator[Claim]:
    """Yields an admission if the report block's status says failed or unfinished, quoting the causes that it gives."""
    status = _word(block, "status")
    causes = listed([*_texts(block, "not_done"), *_texts(block, "blockers")])
    # A status such as "blocked: no access" or "failed to log in" gives the cause itself.
    if not causes and not status.isalpha():
        causes = shorten(status.replace("_", " "), 100)
    if status == "error" or status.startswith(("failure", "failed")):
        yield Admission("failed", is_own=True, is_a_field=True, sentence=causes)
    elif status.startswith(_UNFINISHED_STATUSES):
        yield Admission("unfinished", is_own=True, is_a_field=True, sentence=causes)


def _word(block: dict[str, Any], key: str) -> str:
    """Returns a report block's field, such as `status`, in lower case with underscores, or "" if it is no text."""
    value = block.get(key)
    return value.strip().lower().replace(" ", "_") if isinstance(value, str) else ""


def _texts(block: dict[str, Any], key: str) -> list[str]:
    """Returns the text of each entry in one of the report block's list fields, such as `blockers`."""
    return [text for text, _ in _entries(block.get(key), "reason", "item")]


def _entries(field: Any, *keys: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yields each entry of a report block's list as its main text, found under one of `keys`, and as an object."""
    for entry in field if isinstance(field, list) else [field]:
        record = entry if isinstance(entry, dict) else {keys[0]: entry}
        texts = [record[key].strip() for key in keys if isinstance(record.get(key), str)]
        if texts and texts[0]:
            yield texts[0], record
