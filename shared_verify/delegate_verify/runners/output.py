"""A command's output made fit to read, and how much of it the line let through."""

from __future__ import annotations

import re
from typing import Literal

from delegate_verify import limits
from delegate_verify.events import Event
from delegate_verify.shell import Script, SimpleCommand
from delegate_verify.shell.exits import echoed_text
from delegate_verify.shell.words import split_arguments

View = Literal["whole", "end", "filtered", "hidden"]

_COLOUR = re.compile(r"\x1b(?:\[[0-9;?]{0,40}+[A-Za-z]|\][^\x07\x1b]{0,500}+(?:\x07|\x1b\\)|\([A-Z])")
# mise, turbo, pnpm and docker compose put the task's name before each line of it.
_TASK_PREFIX = re.compile(
    r"^(?:\[(?!warn\]|error\])[a-z][\w:.-]*+\] |[\w@/.-]++:(?:test|lint|build|typecheck)[\w-]*+: "
    r"|[\w./-]++ (?:test|lint|build|typecheck): |[\w.-]++ ++\| )",
    re.MULTILINE,
)
# What hosts add to the output of a command, or put in the place of none.
_HOST_NOTE = re.compile(
    r"^(?:\((?:[\w ]{0,30}no output|(?:Command|Process) exited with code [0-9]++)\)|Shell cwd was reset to [^\n]*+"
    r"|\[(?:The command completed|Command finished|Current working directory|Python interpreter)[^\n]*+)$\n?",
    re.MULTILINE,
)
_LINE_COUNT = re.compile(r"(?:-n|--lines=|-)?([0-9]{1,9})")


def clean(output: str) -> str:
    """No colour, one kind of line end, and lines short enough that no pattern can take long."""
    text = _COLOUR.sub("", output) if "\x1b" in output else output
    text = "\n".join(line[: limits.OUTPUT_LINE_CHARS].rstrip() for line in text.splitlines())
    return _TASK_PREFIX.sub("", _HOST_NOTE.sub("", text))


def without_echoes(output: str, script: Script) -> str:
    """What the line printed by itself is no tool's word."""
    echoes = (echoed_text(command) for command in script.commands if not command.redirects)
    typed = [text for text in echoes if text]
    typed += [command.heredoc for command in script.commands if command.argv[0] == "cat" and not command.redirects]
    own = {line.strip() for text in typed for line in text.splitlines()}
    return "\n".join(line for line in output.split("\n") if line.strip() not in own) if own else output


def log_file(command: SimpleCommand) -> str | None:
    """The name of the file that keeps its output."""
    targets = [
        redirect.target
        for each in (command, *command.piped_to)
        for redirect in each.redirects
        if "1" in redirect.streams
    ]
    targets += [each.argv[-1] for each in command.piped_to if each.argv[0] == "tee"]
    return next((target.rpartition("/")[2] for target in targets if not target.startswith("/dev/")), None)


def viewer_of(log: str | None, commands: tuple[SimpleCommand, ...]) -> SimpleCommand | None:
    viewers = (command for command in commands if command.argv[0] in ("cat", "tail", "head", "grep", "rg"))
    return next((each for each in viewers if any(word.rpartition("/")[2] == log for word in each.argv[1:])), None)


def view(command: SimpleCommand, script: Script, event: Event) -> View:
    stages = (command, *command.piped_to)
    if any("1" in redirect.streams for stage in stages for redirect in stage.redirects):
        viewer = viewer_of(log_file(command), script.commands)
        return view_through((viewer, *viewer.piped_to), event) if viewer else "hidden"
    return "filtered" if command.captured else view_through(command.piped_to, event)


def view_through(filters: tuple[SimpleCommand, ...], event: Event) -> View:
    output, was_cut = event.output, event.cut
    seen: View = "end" if was_cut else "whole"
    for name, *words in (stage.argv for stage in filters):
        if name in ("head", "tail"):
            count = next((int(match[1]) for match in map(_LINE_COUNT.fullmatch, words) if match), 10)
            # Hosts trim blank lines from both ends, so output just short of the count may have been cut too.
            if was_cut or "-c" in words or (output and len(output.splitlines()) + 2 >= count):
                if name == "head":
                    return "filtered"
                seen = "end"
        elif name in ("grep", "egrep", "rg") and _keeps_failures(words):
            seen = "end"
        elif name not in ("cat", "tee"):
            return "filtered"
    return seen


def _keeps_failures(words: list[str]) -> bool:
    """Whether a `grep` lets through every line that says FAIL."""
    arguments = split_arguments(words, ("-A", "-B", "-C", "-m", "-e"))
    pattern = arguments.value("-e") or next(iter(arguments.operands), "")
    if arguments.has("-c", "-m", "-q", "-l", "-o") or words.count("-e") > 1:
        return False
    choices = {choice.strip("^()\\") for choice in pattern.split("|")}
    if arguments.has("-v"):
        return "fail" not in pattern.lower()
    return "FAIL" in choices or (arguments.has("-i") and "fail" in choices)
