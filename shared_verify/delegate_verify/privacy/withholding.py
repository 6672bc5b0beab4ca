"""Removes the text of credential files, and the answers of secret stores, from recorded tool calls."""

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
from delegate_verify.shell.words import word_set
from delegate_verify.support.credentials import holds_credentials, is_credential_file
from delegate_verify.support.redaction import MARK
from delegate_verify.support.values import leaves

WITHHELD = "(withheld: it may show a credential file)"
_SHOWS_NO_TEXT = word_set("ls test [ stat wc rm mv cp chmod chown touch mkdir source . ssh scp git echo printf")
_PATH_ARGUMENT = re.compile(r"(?i)path|file")
_TEXT_ARGUMENT = re.compile(r"(?i)content|text|str|data|patch|diff|edit|lines|value|old|new")
_MAY_WRITE = re.compile(r">|tee|sed|perl")
# The file in `< file`, and in a script's `open("file")`.
_READS_FROM = re.compile(r"(?<!<)<\s*[\"']?([\w./~-]+)")
_OPENED_BY_A_SCRIPT = re.compile(r"(?:open|read\w{0,12}|Path)\(\s?[\"']([^\"'\n]{1,200}+)")
# A command that prints a secret from a store, such as `gh auth token`.
_PRINTS_A_SECRET = re.compile(
    r"gh auth token|(?:go)?pass show|op read|bw get|vault (?:kv get|read)|secret-tool lookup|security find-\w+-password"
    r"|aws secretsmanager get-secret-value|gcloud (?:secrets versions access|auth print-)|az keyvault secret show"
    r"|kubectl get secrets?\b.* (?:-o|--output)|sops (?:-d|decrypt)"
)
# The name of a tool that does the same, such as `get_secret_value`.
_FETCHES_A_SECRET = re.compile(r"(?i)(?:get|read|reveal)_?(?:secret|password|credential)s?(?:_?value)?$")
# A line of grep's output, such as `app/.env:3:...`, with the file captured.
_MATCH_IN_A_FILE = re.compile(r"(?m)^([\w~/-]{0,200}+\.[\w./-]{1,200}?)(?::|-\d+-).*")
# The header before each file in the output of `git diff`, `head` or `tail`.
_START_OF_A_FILE = re.compile(r"(?m)^(?:diff --git a/.{1,500}? b/(.{1,500}+)|==> (\S+) <==)$")


def safe_call(event: Event) -> Event:
    """Returns the call without the text of credential files, and without the secrets given to its command.

    Other secrets remain, so the result must still go through a redactor.
    """
    changes: dict[str, Any] = {
        "command": _command_to_show(event),
        "output": without_files(event.output, is_credential_file),
    }
    if opens_credentials(event):
        changes |= {"output": WITHHELD if event.output else "", "old_text": "", "new_text": ""}
    if event.args and _is_given_a_credential_file(event):
        changes["args"] = {key: WITHHELD if _TEXT_ARGUMENT.search(key) else value for key, value in event.args.items()}
    is_unchanged = all(getattr(event, name) == value for name, value in changes.items())
    return event if is_unchanged else event.model_copy(update=changes)


def opens_credentials(event: Event) -> bool:
    """True if the call's output, or the text that it writes, may come from a credential file or a secret store."""
    if event.command and _shows_credentials(event.command):
        return True
    if _is_given_a_credential_file(event) or _FETCHES_A_SECRET.search(event.tool):
        return True
    return holds_credentials(event.output)


def credential_text(event: Event) -> str:
    """Returns the text that `safe_call` withholds as a credential file's, so that its secrets can be learnt."""
    texts = [event.command] if _credential_files_written(event) else []
    if opens_credentials(event):
        texts += [event.output, event.new_text]
        texts += [str(value) for key, value in leaves(event.args) if _TEXT_ARGUMENT.search(key)]
    return "\n".join(texts)


def shown_files(command: SimpleCommand) -> list[str]:
    """Returns the paths among a command's arguments that it may print, so that a private one can be withheld."""
    program = command.argv[0]
    only_looks = only_reads(command)
    is_git_viewer = only_looks and git_call(command)
    if program in _SHOWS_NO_TEXT and not is_git_viewer:
        return []
    folder = command.directory or "."
    paths = []
    for previous, word in pairwise(command.argv):
        if word.startswith("-"):
            continue
        if previous.startswith("-") and not only_looks:
            continue  # As in `docker run --env-file .env`, the program uses the file and does not print it.
        name = word.rpartition(":")[2].rstrip("*")  # `HEAD:.env` and `.env*` both name `.env`.
        path = f"{folder}/{name}"
        # A bare word, such as "credentials", may be what is searched for.
        if program == "cat" or re.search(r"[./]", path[2:]):
            paths.append(path)
    return paths


@lru_cache(maxsize=256)  # Several steps ask this about the same call.
def _shows_credentials(line: str) -> bool:
    """True if a command line may print a credential file, or a secret from a store."""
    commands = parse(line).commands
    if any(_PRINTS_A_SECRET.match(" ".join(command.argv)) for command in commands if not command.captured):
        return True
    paths = [*_READS_FROM.findall(line), *_OPENED_BY_A_SCRIPT.findall(line)]
    paths += [path for command in commands for path in shown_files(command)]
    return any(map(is_credential_file, paths))


def _is_given_a_credential_file(event: Event) -> bool:
    """True if a tool is given a credential file's path, or such a file's text, so that the text must be withheld."""
    paths = [value for key, value in leaves(event.args) if _PATH_ARGUMENT.search(key) and isinstance(value, str)]
    return any(map(is_credential_file, [event.path, *paths])) or holds_credentials(event.new_text)


def _credential_files_written(event: Event) -> list[str]:
    """Returns the credential files that the call's command writes, with a redirect, `tee` or an in-place edit."""
    if not _MAY_WRITE.search(event.command):
        return []
    commands = parse(event.command).commands
    targets = [redirect.target for command in commands for redirect in command.redirects]
    for command in commands:
        program, *words = command.argv
        edits_in_place = program in ("sed", "perl") and any(re.match(r"-\w*i", word) for word in words)
        if program == "tee" or edits_in_place:
            targets += words
    return [target for target in targets if is_credential_file(target) and " " not in target]


def _command_to_show(event: Event) -> str:
    """Returns the call's command with its secrets masked, or only a description if it writes a credential file."""
    if written := _credential_files_written(event):
        programs = ", ".join(dict.fromkeys(command.argv[0] for command in parse(event.command).commands))
        return f"(withheld: it runs {programs}, and writes the credential file {written[-1]})"
    line = event.command
    for secret in secrets_given_to(line):
        # The secret must be a whole word, though it may follow an escaped line break or an option such as `-p`.
        line = re.sub(rf"(?:(?<![^\W_])|(?<=\\n)|(?<= -\w)){re.escape(secret)}(?![^\W_])", MARK, line)
    return line


def without_files(output: str, is_withheld: Callable[[str], bool]) -> str:
    """Removes the content of withheld files from output: their sections of a diff or `head`, and their grep matches."""
    headers = list(_START_OF_A_FILE.finditer(output))
    boundaries = [*(header.start() for header in headers), len(output)]
    sections = [output[: boundaries[0]]]
    for header, end in zip(headers, boundaries[1:], strict=True):
        path = header[1] or header[2]
        sections.append(f"{header[0]}\n{WITHHELD}\n" if is_withheld(path) else output[header.start() : end])

    def mask_match(line: re.Match[str]) -> str:
        """Returns a line of grep's output, with the matched text removed if its file is withheld."""
        path = line[1]
        return f"{path}: {WITHHELD}" if is_withheld(path) else line[0]

    return _MATCH_IN_A_FILE.sub(mask_match, "".join(sections))
