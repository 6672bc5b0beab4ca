"""Works out the exit code of each command in a line, from the line's own exit code and from what it echoed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from delegate_verify.shell.model import Exit, Script, SimpleCommand
from delegate_verify.shell.words import is_literal

_CODE = "([0-9]{1,3})"


def exit_codes(script: Script, exit_code: int | None, output: str) -> dict[SimpleCommand, int]:
    """Returns the exit code of each command for which the line's exit code or output reveals it.

    It understands `; echo $?`, `&& echo ok` and `|| echo failed`. The last of these gives 1 for any failure.
    """
    codes: dict[SimpleCommand, int] = {}
    for status, code in _echoed_statuses(script, output):
        if code == 0:
            codes |= dict.fromkeys(status.proves, 0)
        elif culprit := status.culprit:
            codes[culprit] = code
    if exit_code == 0:
        codes |= {command: 0 for command in script.commands if command.decides_exit}
    elif exit_code is not None:  # `is_last` marks the one command to blame, wherever it stands.
        codes |= {command: exit_code for command in script.commands if command.is_last}
    return codes


def echoed_text(command: SimpleCommand) -> str | None:
    """Returns what an `echo` or `printf` prints, with its variables unexpanded, or None for any other command."""
    name, *words = command.argv
    if name == "echo":
        has_option = words[:1] in (["-e"], ["-n"])
        text = " ".join(words[1:] if has_option else words)
    elif name == "printf" and words:
        text = re.sub("%[ds]", lambda _: words[-1], words[0], count=1)
    else:
        return None
    return text.replace("\\n", "\n").strip()


def _visible_echoes(script: Script) -> dict[SimpleCommand, str]:
    """Returns each `echo` or `printf` that reaches the line's output, with its text, which may reveal an exit code."""
    echoes = {}
    for command in script.commands:
        is_diverted = command.redirects or command.captured or command.piped_to
        text = echoed_text(command)
        if text and not is_diverted:
            echoes[command] = text
    return echoes


def _echoed_statuses(script: Script, output: str) -> Iterator[tuple[Exit, int]]:
    """Yields each exit status that the script's echoes reveal in the output, together with its code."""
    echoes = _visible_echoes(script)
    if not echoes or not script.understood:
        return
    lines = [line.strip() for line in output.splitlines()]
    yield from _statuses_from_messages(echoes, set(lines))
    yield from _statuses_from_printed_codes(echoes, lines)


def _prints_a_code(echo: SimpleCommand, text: str) -> bool:
    """True if the only variable in an echo's text is an exit status, as in `echo "exit: $?"`."""
    return len(echo.reports) == 1 and text.count("$") == 1


def _statuses_from_messages(echoes: dict[SimpleCommand, str], lines: set[str]) -> Iterator[tuple[Exit, int]]:
    """Yields the statuses that fixed messages in the output prove: 0 for `a && echo ok`, 1 for `a || echo failed`."""
    uses = Counter(echoes.values())
    for echo, text in echoes.items():
        if uses[text] > 1 or _prints_a_code(echo, text):
            continue
        was_printed = text.splitlines()[-1].strip() in lines
        if was_printed and all(map(is_literal, echo.argv)):
            yield Exit(proves=echo.requires), 0
            if echo.runs_if_failed:
                yield Exit(suspects=(echo.runs_if_failed,)), 1


def _statuses_from_printed_codes(echoes: dict[SimpleCommand, str], lines: list[str]) -> Iterator[tuple[Exit, int]]:
    """Yields the status that each echo such as `echo "exit: $?"` reports, with the code that it printed."""
    statuses_by_pattern: dict[str, list[Exit]] = {}
    for echo, text in echoes.items():
        if not _prints_a_code(echo, text):
            continue
        variable, status = echo.reports[0]
        template = next((row.strip() for row in text.splitlines() if variable in row), None)
        if template is not None:
            pattern = _CODE.join(map(re.escape, template.split(variable)))
            statuses_by_pattern.setdefault(pattern, []).append(status)
    for pattern, statuses in statuses_by_pattern.items():
        codes = [int(match[1]) for match in map(re.compile(pattern).fullmatch, lines) if match]
        # Any other number of matches means that an echo was skipped, or that something else printed such a line.
        if len(codes) == len(statuses):
            yield from zip(statuses, codes, strict=True)
