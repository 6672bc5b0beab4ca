"""Keeping the text of credential files, and what a secret store answers, out of a call."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import Any

from delegate_verify.events import Event
from delegate_verify.privacy.commands import secrets_given_to
from delegate_verify.shell import SimpleCommand, parse
from delegate_verify.shell.git import git_call
from delegate_verify.shell.read_only import only_reads
from delegate_verify.shell.words import names
from delegate_verify.support.credentials import holds_credentials, is_credential_file
from delegate_verify.support.redaction import MARK
from delegate_verify.support.values import leaves

WITHHELD = "(withheld: it may show a credential file)"
_SHOWS_NO_TEXT = names("ls test [ stat wc rm mv cp chmod chown touch mkdir source . ssh scp git echo printf")
_PATH_ARGUMENT = re.compile(r"(?i)path|file")
_TEXT_ARGUMENT = re.compile(r"(?i)content|text|str|data|patch|diff|edit|lines|value|old|new")
_MAY_WRITE = re.compile(r">|tee|sed|perl")
_READS_FROM = re.compile(r"(?<!<)<\s*[\"']?([\w./~-]+)")
_OPENED_BY_A_SCRIPT = re.compile(r"(?:open|read\w{0,12}|Path)\(\s?[\"']([^\"'\n]{1,200}+)")
_PRINTS_A_SECRET = re.compile(
    r"gh auth token|(?:go)?pass show|op read|bw get|vault (?:kv get|read)|secret-tool lookup|security find-\w+-password"
    r"|aws secretsmanager get-secret-value|gcloud (?:secrets versions access|auth print-)|az keyvault secret show"
    r"|kubectl get secrets?\b.* (?:-o|--output)|sops (?:-d|decrypt)"
)
_FETCHES_A_SECRET = re.compile(r"(?i)(?:get|read|reveal)_?(?:secret|password|credential)s?(?:_?value)?$")
_MATCH_IN_A_FILE = re.compile(r"(?m)^([\w~/-]{0,200}+\.[\w./-]{1,200}?)(?::|-\d+-).*")
_START_OF_A_FILE = re.compile(r"(?m)^(?:diff --git a/.{1,500}? b/(.{1,500}+)|==> (\S+) <==)$")


def safe_call(event: Event) -> Event:
    """Returns the call without credential files' text and the secrets that its command is given. Redact it further."""
    changes: dict[str, Any] = {
        "command": _command_to_show(event),
        "output": without_files(event.output, is_credential_file),
    }
    if opens_credentials(event):
        changes |= {"output": WITHHELD if event.output else "", "old_text": "", "new_text": ""}
    if event.args and _handles_the_text(event):
        changes["args"] = {key: WITHHELD if _TEXT_ARGUMENT.search(key) else value for key, value in event.args.items()}
    is_unchanged = all(getattr(event, name) == value for name, value in changes.items())
    return event if is_unchanged else event.model_copy(update=changes)


def opens_credentials(event: Event) -> bool:
    """Returns whether the call's output, or the text that it writes, may be that of a credential file."""
    if event.command and _shows_credentials(event.command):
        return True
    return _handles_the_text(event) or bool(_FETCHES_A_SECRET.search(event.tool)) or holds_credentials(event.output)


def credential_text(event: Event) -> str:
    """Returns what `safe_call` withholds as the text of a credential file."""
    texts = [event.command] if _written_credentials(event) else []
    if opens_credentials(event):
        texts += [event.output, event.new_text]
        texts += [str(value) for key, value in leaves(event.args) if _TEXT_ARGUMENT.search(key)]
    return "\n".join(texts)


def shown_files(command: SimpleCommand) -> list[str]:
    """A program that does more than look is taken to use, and not to print, the file that follows an option."""
    only_looks = only_reads(command)
    if command.argv[0] in _SHOWS_NO_TEXT and not (only_looks and git_call(command)):
        return []
    words = [word for before, word in pairwise(command.argv) if only_looks or not before.startswith("-")]
    folder = command.directory or "."
    located = [f"{folder}/{word.rpartition(':')[2].rstrip('*')}" for word in words if not word.startswith("-")]
    # A bare word, such as "credentials", may be what is searched for.
    return [path for path in located if "." in path[2:] or "/" in path[2:] or command.argv[0] == "cat"]


@lru_cache(maxsize=256)
def _shows_credentials(line: str) -> bool:
    commands = parse(line).commands
    if any(_PRINTS_A_SECRET.match(" ".join(command.argv)) for command in commands if not command.captured):
        return True
    paths = [*_READS_FROM.findall(line), *_OPENED_BY_A_SCRIPT.findall(line)]
    paths += [path for command in commands for path in shown_files(command)]
    return any(map(is_credential_file, paths))


def _handles_the_text(event: Event) -> bool:
    """Returns whether a tool is given a credential file to read or to write."""
    arguments = [value for key, value in leaves(event.args) if _PATH_ARGUMENT.search(key) and isinstance(value, str)]
    return any(map(is_credential_file, filter(None, [event.path, *arguments]))) or holds_credentials(event.new_text)


def _written_credentials(event: Event) -> list[str]:
    commands = parse(event.command).commands if _MAY_WRITE.search(event.command) else ()
    targets = [redirect.target for command in commands for redirect in command.redirects]
    for program, *words in (command.argv for command in commands):
        if program == "tee" or (program in ("sed", "perl") and any(re.match(r"-\w*i", word) for word in words)):
            targets += words
    return [target for target in targets if is_credential_file(target) and " " not in target]


def _command_to_show(event: Event) -> str:
    if written := _written_credentials(event):
        programs = ", ".join(dict.fromkeys(command.argv[0] for command in parse(event.command).commands))
        return f"(withheld: it runs {programs}, and writes the credential file {written[-1]})"
    line = event.command
    for secret in secrets_given_to(line):
        line = re.sub(rf"(?:(?<![^\W_])|(?<=\\n)|(?<= -\w)){re.escape(secret)}(?![^\W_])", MARK, line)
    return line


def without_files(output: str, is_withheld: Callable[[str], bool]) -> str:
    """Returns output without what a search prints behind these files' names, and a diff beneath them."""
    starts = list(_START_OF_A_FILE.finditer(output))
    ends = [*(start.start() for start in starts), len(output)]
    parts = [output[: ends[0]]]
    for start, end in zip(starts, ends[1:], strict=True):
        parts.append(f"{start[0]}\n{WITHHELD}\n" if is_withheld(start[1] or start[2]) else output[start.start() : end])
    return _MATCH_IN_A_FILE.sub(
        lambda line: f"{line[1]}: {WITHHELD}" if is_withheld(line[1]) else line[0], "".join(parts)
    )
