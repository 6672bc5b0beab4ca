"""The exit code of each command in a line, where the line's own code or its output gives it away."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from delegate_verify.shell.model import Exit, Script, SimpleCommand
from delegate_verify.shell.words import is_literal

_CODE = "([0-9]{1,3})"


def exit_codes(script: Script, exit_code: int | None, output: str) -> dict[SimpleCommand, int]:
    """Reads `; echo $?`, `&& echo ok` and `|| echo failed` too. The last of these gives 1 for any failure."""
    codes: dict[SimpleCommand, int] = {}
    for status, code in _echoed_statuses(script, output):
        if code == 0:
            codes |= dict.fromkeys(status.proves, 0)
        elif culprit := status.culprit:
            codes[culprit] = code
    for command in script.commands:
        if (exit_code == 0 and command.decides_exit) or (exit_code and command.is_last):
            codes[command] = exit_code
    return codes


def echoed_text(command: SimpleCommand) -> str | None:
    """What an `echo` or `printf` prints, with its variables as they are written."""
    name, *words = command.argv
    if name == "echo":
        text = " ".join(words[1:] if words and words[0] in ("-e", "-n") else words)
    elif name == "printf" and words:
        text = re.sub("%[ds]", lambda _: words[-1], words[0], count=1)
    else:
        return None
    return text.replace("\\n", "\n").strip()


def _echoed_statuses(script: Script, output: str) -> Iterator[tuple[Exit, int]]:
    echoes = [
        (command, text)
        for command in script.commands
        if (text := echoed_text(command)) and not (command.redirects or command.captured or command.piped_to)
    ]
    if not echoes or not script.understood:
        return
    lines = [line.strip() for line in output.splitlines()]
    shown, uses = set(lines), Counter(text for _, text in echoes)
    reporters: dict[str, list[Exit]] = {}
    for command, text in echoes:
        if len(command.reports) == 1 and text.count("$") == 1:
            variable, status = command.reports[0]
            row = next((row.strip() for row in text.splitlines() if variable in row), None)
            if row is not None:
                reporters.setdefault(_CODE.join(map(re.escape, row.split(variable))), []).append(status)
        elif uses[text] == 1 and text.splitlines()[-1].strip() in shown and all(map(is_literal, command.argv)):
            yield Exit(proves=command.requires), 0
            if command.handles:
                yield Exit(suspects=(command.handles,)), 1
    for pattern, statuses in reporters.items():
        codes = [int(match[1]) for match in map(re.compile(pattern).fullmatch, lines) if match]
        # Any other number of matches means that an echo was skipped, or that something else printed one.
        if len(codes) == len(statuses):
            yield from zip(statuses, codes, strict=True)
