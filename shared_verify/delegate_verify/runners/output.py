"""Cleans a command's output for reading, and works out how much of it got through pipes and redirects."""

from __future__ import annotations

import re
from typing import Literal

from delegate_verify import limits
from delegate_verify.events import Event
from delegate_verify.shell import Script, SimpleCommand
from delegate_verify.shell.exits import echoed_text
from delegate_verify.shell.words import split_arguments

View = Literal["whole", "end", "filtered", "hidden"]
"""How much of a command's output was shown: all of it, at least its end (or its failures), some other part, or none."""

# A terminal's escape sequences, such as those for colours and window titles.
_COLOUR = re.compile(r"\x1b(?:\[[0-9;?]{0,40}+[A-Za-z]|\][^\x07\x1b]{0,500}+(?:\x07|\x1b\\)|\([A-Z])")
# mise, turbo, pnpm and docker compose put the task's name before each line of output, as in `[test] ` or `web:test: `.
_TASK_PREFIX = re.compile(
    r"^(?:\[(?!warn\]|error\])[a-z][\w:.-]*+\] |[\w@/.-]++:(?:test|lint|build|typecheck)[\w-]*+: "
    r"|[\w./-]++ (?:test|lint|build|typecheck): |[\w.-]++ ++\| )",
    re.MULTILINE,
)
# A line that the host adds to a command's output, such as `(no output)` or `(Command exited with code 1)`.
_HOST_NOTE = re.compile(
    r"^(?:\((?:[\w ]{0,30}no output|(?:Command|Process) exited with code [0-9]++)\)|Shell cwd was reset to [^\n]*+"
    r"|\[(?:The command completed|Command finished|Current working directory|Python interpreter)[^\n]*+)$\n?",
    re.MULTILINE,
)
# The number of lines that `head` or `tail` is given: `20`, `-20`, `-n20` or `--lines=20`.
_LINE_COUNT = re.compile(r"(?:-n|--lines=|-)?([0-9]{1,9})")


def clean(output: str) -> str:
    """Strips colours, the host's notes and task prefixes, and cuts long lines so that no pattern is slow."""
    lines = _COLOUR.sub("", output).splitlines()
    text = "\n".join(line[: limits.OUTPUT_LINE_CHARS].rstrip() for line in lines)
    return _TASK_PREFIX.sub("", _HOST_NOTE.sub("", text))


def without_echoes(output: str, script: Script) -> str:
    """Removes the lines that the script printed with `echo` or `cat <<EOF`, so that they cannot pass for a tool's."""
    echoed: set[str] = set()
    for command in script.commands:
        text = command.heredoc if command.argv[0] == "cat" else echoed_text(command)
        if text and not command.redirects:
            echoed.update(line.strip() for line in text.splitlines())
    return "\n".join(line for line in output.split("\n") if line.strip() not in echoed)


def log_file(command: SimpleCommand) -> str | None:
    """Returns the base name of the file that a command's output is redirected or `tee`d to, or None.

    A later command that shows a file of this name may reveal the command's result.
    """
    targets = _stdout_targets(command)
    targets += [stage.argv[-1] for stage in command.piped_to if stage.argv[0] == "tee"]
    return next((target.rpartition("/")[2] for target in targets if not target.startswith("/dev/")), None)


def _stdout_targets(command: SimpleCommand) -> list[str]:
    """Returns the files that take a command's standard output, or its pipeline's, in place of the call's output."""
    redirects = [redirect for stage in (command, *command.piped_to) for redirect in stage.redirects]
    return [redirect.target for redirect in redirects if "1" in redirect.streams]


def viewer_of(log: str | None, commands: tuple[SimpleCommand, ...]) -> SimpleCommand | None:
    """Returns the first command that shows the log file of this base name, such as `tail test.log`, or None."""
    for command in commands:
        name, *words = command.argv
        if name in ("cat", "tail", "head", "grep", "rg") and any(word.rpartition("/")[2] == log for word in words):
            return command
    return None


def view(command: SimpleCommand, script: Script, event: Event) -> View:
    """Returns how much of a command's output the call showed, directly or by printing its log in the same line."""
    if _stdout_targets(command):
        viewer = viewer_of(log_file(command), script.commands)
        return view_through((viewer, *viewer.piped_to), event) if viewer else "hidden"
    if command.captured:
        return "filtered"
    return view_through(command.piped_to, event)


def view_through(filters: tuple[SimpleCommand, ...], event: Event) -> View:
    """Returns how much of some output is left after it has passed through commands such as `tail` and `grep`."""
    seen: View = "end" if event.cut else "whole"
    for command in filters:
        name, *words = command.argv
        if name == "head":
            if _may_have_dropped_lines(words, event):
                return "filtered"
        elif name == "tail":
            if _may_have_dropped_lines(words, event):
                seen = "end"
        elif name in ("grep", "egrep", "rg") and _keeps_failures(words):
            seen = "end"
        elif name not in ("cat", "tee"):
            return "filtered"
    return seen


def _may_have_dropped_lines(words: list[str], event: Event) -> bool:
    """True unless the call's output is so short that `head` or `tail`, with these arguments, kept all of it."""
    if event.cut or "-c" in words:
        return True
    if not event.output:
        return False
    count = next((int(match[1]) for match in map(_LINE_COUNT.fullmatch, words) if match), 10)
    # Hosts trim blank lines from both ends, so output just short of the count may have been cut too.
    return len(event.output.splitlines()) + 2 >= count


def _keeps_failures(words: list[str]) -> bool:
    """True if `grep`, with these arguments, keeps every line that says FAIL, so it cannot hide a failed test."""
    arguments = split_arguments(words, valued=("-A", "-B", "-C", "-m", "-e"))
    if arguments.has("-c", "-m", "-q", "-l", "-o") or words.count("-e") > 1:
        return False
    pattern = arguments.value("-e") or next(iter(arguments.operands), "")
    if arguments.has("-v"):
        return "fail" not in pattern.lower()
    alternatives = {alternative.strip("^()\\") for alternative in pattern.split("|")}
    if "FAIL" in alternatives:
        return True
    return arguments.has("-i") and "fail" in alternatives
