"""The edits that a child's events show, whether by a file tool or by the shell."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from delegate_verify.events import Event
from delegate_verify.shell import SimpleCommand, exit_codes, parse
from delegate_verify.shell.words import locate, word_set
from delegate_verify.shell.writes import written_by

_NOT_CODE_SUFFIXES = word_set(
    ".md .markdown .mdx .rst .adoc .txt .text .pdf .doc .docx .odt .rtf .png .jpg .jpeg .gif .svg .ico .webp .bmp "
    ".mp3 .mp4 .mov .wav .log .out .err .bak .orig .rej .tmp .swp .pid .patch .diff .pyc .prof .lcov .eml .ics"
)
_NOT_CODE_NAMES = word_set(
    "license licence copying notice readme changelog changes authors contributors codeowners todo .gitignore "
    ".gitattributes .gitkeep .mailmap .editorconfig .dockerignore .coverage .ds_store coverage.xml junit.xml"
)
_NOT_CODE_FOLDERS = word_set(".git __pycache__ .pytest_cache .mypy_cache .ruff_cache htmlcov .idea .vscode")
_SOURCE_SUFFIXES = word_set(
    ".py .js .jsx .mjs .cjs .ts .tsx .vue .svelte .go .rs .java .kt .scala .cs .c .h .cc .cpp .rb .php .swift .dart "
    ".ex .exs .lua .sh .tf"
)
_CODE_AS_TEXT = ("cmakelists", "requirements", "constraints")


class Edit(NamedTuple):
    """One write or removal of a path. `event` is the index of the call that made it."""

    event: int
    path: str
    """Absolute if the event says where it ran, and otherwise as the child wrote it."""
    deleted: bool = False
    position: int = 0
    """The index of its command in the line, which orders it against a `ToolRun` of the same event."""


def edits(events: Sequence[Event]) -> list[Edit]:
    """Returns the writes and removals that the calls name, in order.

    What a formatter or another program rewrites by itself is not listed.
    """
    found = []
    for index, event in enumerate(events):
        if event.kind == "write":
            if event.took_effect and event.path:
                found.append(Edit(index, _from_cwd(event, event.path), event.deleted))
        elif event.kind == "command" and not event.blocked:
            for position, command in _effective_writers(event):
                for written in written_by(command):
                    found.append(Edit(index, _from_cwd(event, written.path), written.deleted, position))
    return found


def is_code(path: str) -> bool:
    """True if a change to the file could change a test's result. False for docs, images, logs and caches."""
    *folders, name = path.lower().split("/")
    if name.startswith(_CODE_AS_TEXT) and name.endswith(".txt"):
        return True
    if name in _NOT_CODE_NAMES or posixpath.splitext(name)[1] in _NOT_CODE_SUFFIXES:
        return False
    return _NOT_CODE_FOLDERS.isdisjoint((*folders, name))


def is_program(path: str) -> bool:
    """True if the file's extension is that of source code, and not of data or a document."""
    return posixpath.splitext(path)[1].lower() in _SOURCE_SUFFIXES


def _effective_writers(event: Event) -> Iterator[tuple[int, SimpleCommand]]:
    """Yields each command in a shell call that writes, with its position, unless it failed or was skipped."""
    script = parse(event.command)
    writers = [(position, command) for position, command in enumerate(script.commands) if written_by(command)]
    never_started = event.ok is False and event.exit_code is None
    if not writers or never_started:
        return
    codes = exit_codes(script, event.exit_code, event.output)
    for position, command in writers:
        if _was_skipped(command, codes):
            continue
        # The shell opens a redirect's file before the command can fail.
        if command.redirects or not codes.get(command):
            yield position, command


def _was_skipped(command: SimpleCommand, codes: dict[SimpleCommand, int]) -> bool:
    """True if the exit codes show that a command never ran, as after `false &&` or `true ||`, so it wrote nothing."""
    if any(codes.get(required) for required in command.requires):
        return True
    return command.runs_if_failed is not None and codes.get(command.runs_if_failed) == 0


def _from_cwd(event: Event, path: str) -> str:
    """Returns the path joined to the call's working folder, or as it is written if it cannot be resolved."""
    return locate(event.cwd or ".", path) or path
