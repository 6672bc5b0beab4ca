"""Keeping the text of credential files out of the calls that the judge is shown."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise

from delegate_verify.events import Event
from delegate_verify.facts.steps import Step
from delegate_verify.shell.words import names
from delegate_verify.support.credentials import is_credential_file
from delegate_verify.support.values import leaves

WITHHELD = "(withheld: it may show a credential file)"
_SHOWS_NO_TEXT = names("ls test [ stat wc rm mv cp chmod chown touch mkdir source . ssh scp git")
_PATH_ARGUMENT = re.compile(r"(?i)path|file")
_READS_FROM = re.compile(r"(?<!<)<\s*[\"']?([\w./~-]+)")
_MATCH_IN_A_FILE = re.compile(r"^([\w~/-]{0,200}\.[\w./-]{1,200}):.*", re.MULTILINE)


def opens_credentials(event: Event, steps: Sequence[Step]) -> bool:
    """Returns whether the call's output, or the text that it writes, may be that of a credential file."""
    arguments = [value for key, value in leaves(event.args) if _PATH_ARGUMENT.search(key) and isinstance(value, str)]
    operands = [path for step in steps for path in _shown_files(step)]
    return any(map(is_credential_file, [event.path, *arguments, *operands, *_READS_FROM.findall(event.command)]))


def command_to_show(event: Event, steps: Sequence[Step]) -> str:
    """Returns the command line, without any text that it puts into a credential file."""
    targets = [redirect.target for step in steps for redirect in step.command.redirects]
    targets += [word for step in steps if step.program == "tee" for word in step.command.argv[1:]]
    if written := [target for target in targets if is_credential_file(target)]:
        programs = ", ".join(dict.fromkeys(step.program for step in steps))
        return f"(withheld: it runs {programs}, and writes the credential file {written[0]})"
    return event.command


def output_to_show(event: Event) -> str:
    """A search prints each match behind the name of its file."""
    return _MATCH_IN_A_FILE.sub(
        lambda line: f"{line[1]}: {WITHHELD}" if is_credential_file(line[1]) else line[0], event.output
    )


def _shown_files(step: Step) -> list[str]:
    """A program that does more than look is taken to use, and not to print, the file that follows an option."""
    is_a_git_look = bool(step.git) and step.only_looks
    if step.program in _SHOWS_NO_TEXT and not is_a_git_look:
        return []
    words = [word for before, word in pairwise(step.command.argv) if step.only_looks or not before.startswith("-")]
    folder = step.command.directory or "."
    located = [f"{folder}/{word.rpartition(':')[2].rstrip('*')}" for word in words if not word.startswith("-")]
    # A bare word, such as "credentials", may be what is searched for.
    return [path for path in located if "." in path[2:] or "/" in path[2:]]
