"""The edits that a child's events show, whether by a file tool or by the shell."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from delegate_verify.events import Event
from delegate_verify.shell import SimpleCommand, exit_codes, parse
from delegate_verify.shell.words import locate, names
from delegate_verify.shell.writes import written_by

_NOT_CODE_SUFFIXES = names(
    ".md .markdown .mdx .rst .adoc .txt .text .pdf .doc .docx .odt .rtf .png .jpg .jpeg .gif .svg .ico .webp .bmp "
    ".mp3 .mp4 .mov .wav .log .out .err .bak .orig .rej .tmp .swp .pid .patch .diff .pyc .prof .lcov .eml .ics"
)
_NOT_CODE_NAMES = names(
    "license licence copying notice readme changelog changes authors contributors codeowners todo .gitignore "
    ".gitattributes .gitkeep .mailmap .editorconfig .dockerignore .coverage .ds_store coverage.xml junit.xml"
)
_NOT_CODE_FOLDERS = names(".git __pycache__ .pytest_cache .mypy_cache .ruff_cache htmlcov .idea .vscode")
_SOURCE_SUFFIXES = names(
    ".py .js .jsx .mjs .cjs .ts .tsx .vue .svelte .go .rs .java .kt .scala .cs .c .h .cc .cpp .rb .php .swift .dart "
    ".ex .exs .lua .sh .tf"
)
_CODE_AS_TEXT = ("cmakelists", "requirements", "constraints")


class Edit(NamedTuple):
    event: int
    path: str
    """Absolute if the event says where it ran, and otherwise as the child wrote it."""
    deleted: bool = False
    position: int = 0
    """The index of its command in the line, which orders it against a `ToolRun` of the same event."""


def edits(events: Sequence[Event]) -> list[Edit]:
    """In order. What a formatter or another program rewrites by itself is not listed."""
    found = []
    for index, event in enumerate(events):
        if event.kind == "write" and event.took_effect and event.path:
            found.append(Edit(index, _placed(event, event.path), event.deleted))
        elif event.kind == "command" and not event.blocked:
            found += [
                Edit(index, _placed(event, written.path), written.deleted, position)
                for position, command in effective_writers(event)
                for written in written_by(command)
            ]
    return found


def is_code(path: str) -> bool:
    """False for what cannot change the result of a test: docs, images, logs, caches."""
    *folders, name = path.lower().split("/")
    if name.startswith(_CODE_AS_TEXT) and name.endswith(".txt"):
        return True
    return not (
        name in _NOT_CODE_NAMES
        or posixpath.splitext(name)[1] in _NOT_CODE_SUFFIXES
        or not _NOT_CODE_FOLDERS.isdisjoint((*folders, name))
    )


def is_program(path: str) -> bool:
    """Whether a file is source code, and not data or a page."""
    return posixpath.splitext(path)[1].lower() in _SOURCE_SUFFIXES


def effective_writers(event: Event) -> Iterator[tuple[int, SimpleCommand]]:
    """The commands of an event that write, with their positions, less those that failed or were skipped."""
    script = parse(event.command)
    writers = [(position, command) for position, command in enumerate(script.commands) if written_by(command)]
    if not writers or (event.ok is False and event.exit_code is None):
        return
    codes = exit_codes(script, event.exit_code, event.output)
    for position, command in writers:
        skipped = any(map(codes.get, command.requires)) or (command.handles and codes.get(command.handles) == 0)
        # The shell opens a redirection before the command can fail.
        if not skipped and (command.redirects or not codes.get(command)):
            yield position, command


def _placed(event: Event, path: str) -> str:
    return locate(event.cwd or ".", path) or path
