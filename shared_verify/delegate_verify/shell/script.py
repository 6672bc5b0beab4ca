"""Follows a line as the shell would: where each command runs, and whose exit status counts."""

from __future__ import annotations

import logging
import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from weakref import WeakValueDictionary

from delegate_verify.shell.model import Exit, Script, SimpleCommand
from delegate_verify.shell.syntax import Block, Chain, Pipeline, Stage, SyntaxReader
from delegate_verify.shell.words import locate, split_arguments
from delegate_verify.shell.wrappers import program_name, unwrap

_VARIABLE = re.compile(r"\$\{PIPESTATUS\[([0-9])\]\}|\$\{(\?|\w++)\}|\$(\?|\w++)")
_FILTERS_KEPT = 8
# A run holds on to its own scripts, so that each line is parsed once however many there are.
_IN_USE: WeakValueDictionary[str, Script] = WeakValueDictionary()
_RECENT: deque[Script] = deque(maxlen=64)


def parse(line: str) -> Script:
    """Never raises: what cannot be read gives a script that is not `understood`."""
    script = _IN_USE.get(line)
    if script is None:
        script = _IN_USE[line] = _parse(line)
        _RECENT.append(script)
    return script


def _parse(line: str) -> Script:
    walk = _Walk()
    try:
        status = walk.block(walk.reader.read(line), _Shell())
    except Exception:
        logging.getLogger("delegate_verify").debug("could not read a command line", exc_info=True)
        return Script(understood=False)
    if walk.reader.understood:
        for command in status.proves:
            command.decides_exit = True
        if culprit := status.culprit:
            culprit.is_last = True
    return Script(tuple(walk.commands), walk.reader.understood)


@dataclass(slots=True)
class _Shell:
    """The state of one shell process. A subshell gets a copy."""

    directory: str | None = "."
    pushed: tuple[str | None, ...] = ()
    pipefail: bool = False
    errexit: bool = False
    remote: bool = False
    certain: bool = True
    depth: int = 0
    statuses: dict[str, Exit] = field(default_factory=dict)
    """What `$?` and the variables copied from a status would say."""
    pipe_statuses: Sequence[Exit] = ()
    leaves: Exit | None = None
    """Set by `exit`: what the status that it gave says."""
    leaves_failing: bool = False
    may_have_left: bool = False
    """An `exit 0` may have run, so that a zero status proves nothing about later commands."""

    def fork(self) -> _Shell:
        kept = self.directory, self.pushed, self.pipefail, self.errexit, self.remote, self.certain
        return _Shell(*kept, self.depth + 1, dict(self.statuses), self.pipe_statuses)


def _both(first: Exit, second: Exit) -> Exit:
    return Exit(first.proves + second.proves, first.suspects + second.suspects)


class _Walk:
    def __init__(self) -> None:
        self.reader = SyntaxReader()
        self.commands: list[SimpleCommand] = []

    def block(self, block: Block, shell: _Shell) -> Exit:
        fatal = status = Exit()
        for position, chain in enumerate(block, start=1):
            start, reached = len(self.commands), not shell.may_have_left
            status, ends_on_failure = self._chain(chain, shell.fork() if chain.background else shell)
            if chain.background:
                status = shell.statuses["?"] = Exit()
                for command in self.commands[start:]:
                    command.background = True
            if not reached:
                status = Exit(suspects=status.suspects)
            if shell.leaves is not None:
                break
            if position < len(block):
                fatal = _both(fatal, status if ends_on_failure else Exit(suspects=self._failing_exits(start)))
        return _both(fatal, status)

    def _chain(self, chain: Chain, shell: _Shell) -> tuple[Exit, bool]:
        """The chain's status, and whether a failure of it ends the shell."""
        first = len(self.commands)
        status = self._pipeline(chain.pipelines[0], shell)
        ends_on_failure = shell.errexit and len(chain.pipelines) == 1 and not chain.pipelines[0].negated
        doubtful_directory = False
        for pipeline in chain.pipelines[1:] if shell.leaves is None else ():
            start, directory = len(self.commands), shell.directory
            reached = not shell.may_have_left
            following = self._pipeline(pipeline, shell)
            following = following if reached else Exit(suspects=following.suspects)
            self._depend(start, status, on_success=pipeline.after == "&&")
            passes_on_failure = pipeline.after == "||" and shell.leaves is status
            left_failing = shell.leaves is not None and (shell.leaves_failing or passes_on_failure)
            shell.may_have_left |= shell.leaves is not None and not left_failing
            shell.leaves = None
            if shell.directory != directory:
                doubtful_directory |= not all(command.rarely_fails for command in status.suspects)
                shell.directory = shell.directory if pipeline.after == "&&" else None
            if pipeline.after == "&&":
                status = _both(status, following)
            elif left_failing:
                ends_on_failure = True
            elif [command.argv[0] for command in following.suspects] != ["false"]:
                status = Exit(suspects=following.suspects + self._failing_exits(first))
            shell.statuses["?"] = status
        if doubtful_directory:
            shell.directory = None
        return status, ends_on_failure

    def _failing_exits(self, start: int) -> tuple[SimpleCommand, ...]:
        """Any of these may have ended the line before a later command had its turn."""
        return tuple(each for each in self.commands[start:] if each.argv[0] == "exit" and each.argv[1:] != ("0",))

    def _depend(self, start: int, status: Exit, *, on_success: bool) -> None:
        culprit = None if on_success else status.culprit
        for command in self.commands[start:]:
            if on_success:
                command.requires += status.proves
            else:
                command.handles = command.handles or culprit

    def _pipeline(self, pipeline: Pipeline, shell: _Shell) -> Exit:
        starts, statuses = [], []
        for stage in pipeline.stages:
            starts.append(len(self.commands))
            statuses.append(self._stage(stage, shell.fork() if len(pipeline.stages) > 1 else shell))
        for start, end in pairwise(starts):
            for command in self.commands[start:end]:
                command.piped_to += tuple(self.commands[end : end + _FILTERS_KEPT])
        status = statuses[-1]
        for earlier in statuses[:-1] if shell.pipefail else ():
            status = _both(earlier, status)
        if pipeline.negated:
            # An unnamed suspect keeps the blame for a failure off the rest of the chain.
            status = Exit(suspects=(SimpleCommand(("!",), ("!",)),))
        shell.statuses["?"], shell.pipe_statuses = status, statuses
        return status

    def _stage(self, stage: Stage, shell: _Shell) -> Exit:
        start, status = len(self.commands), Exit()
        for substitution in stage.substitutions:
            status = self.block(substitution, shell.fork())
        for command in self.commands[start:]:
            command.captured = True
        for name, value in stage.assignments:
            shell.statuses.pop(name, None)
            for text, said in _statuses_in(value, shell):
                if text == value:
                    shell.statuses[name] = said
        if stage.shape == "call" and stage.words:
            return self._call(stage, shell)
        start, directory = len(self.commands), shell.directory
        if stage.shape != "call":
            status = self._compound(stage, shell)
        self._redirect_all(start, stage, shell, directory)
        return status

    def _compound(self, stage: Stage, shell: _Shell) -> Exit:
        if stage.shape == "braces":
            return self.block(stage.bodies[0], shell)
        if stage.shape == "subshell":
            return self.block(stage.bodies[0], shell.fork())
        first = len(self.commands)
        if stage.shape == "function":
            self.block(stage.bodies[0], replace(shell.fork(), certain=False, directory=None))
            for command in self.commands[first:]:
                command.function = "".join(stage.words)
            return Exit()
        *conditions, body = stage.bodies[:2]
        condition = self.block(conditions[0], shell) if conditions else Exit()
        for on_success, branch in zip((True, False), (body, *stage.bodies[2:]), strict=False):
            start, inner = len(self.commands), shell.fork()
            self.block(branch, inner)
            self._depend(start, condition, on_success=on_success)
            shell.may_have_left |= inner.may_have_left or (inner.leaves is not None and not inner.leaves_failing)
            if inner.directory != shell.directory:
                shell.directory = None
        return Exit(suspects=(*self.commands[first:], SimpleCommand((stage.shape,), (stage.shape,))))

    def _redirect_all(self, start: int, stage: Stage, shell: _Shell, directory: str | None) -> None:
        """The redirections of a group, or of no command at all, go to a `:` that stands for it."""
        if not stage.redirects:
            return
        for command in self.commands[start:]:
            command.captured |= any("1" in redirect.streams for redirect in stage.redirects)
        self.commands.append(
            SimpleCommand(
                (":",),
                (":",),
                directory,
                remote=shell.remote,
                certain=stage.certain and shell.certain,
                redirects=tuple(stage.redirects),
                shell_directory=None if shell.remote else directory,
            )
        )

    def _call(self, stage: Stage, shell: _Shell) -> Exit:
        inner = unwrap(stage.words, shell.directory, stage.heredoc)
        certain, remote = stage.certain and shell.certain, shell.remote or inner.remote
        if inner.script is not None:
            start, directory = len(self.commands), shell.directory
            child = _Shell(inner.directory, remote=remote, certain=certain, depth=shell.depth + 1)
            status = self.block(self.reader.read(inner.script, child.depth), child)
            if inner.words[0] == "eval":
                shell.directory = child.directory
            launcher = SimpleCommand(tuple(stage.words), tuple(inner.words))
            for command in self.commands[start:]:
                command.background |= inner.background
                command.launchers += (launcher,)
            self._redirect_all(start, stage, shell, directory)
            return Exit() if inner.background else status
        command = SimpleCommand(
            tuple(stage.words),
            (program_name(inner.words[0]), *inner.words[1:]),
            inner.directory,
            inner.words[0],
            background=inner.background,
            remote=remote,
            certain=certain,
            redirects=tuple(stage.redirects),
            shell_directory=None if shell.remote else shell.directory,
            heredoc=stage.heredoc,
            reports=tuple(found for word in stage.words if "$" in word for found in _statuses_in(word, shell)),
        )
        self.commands.append(command)
        _run_builtin(command, shell)
        if shell.leaves is not None:
            return shell.leaves
        return Exit() if inner.background else Exit((command,), (command,))


def _statuses_in(word: str, shell: _Shell) -> list[tuple[str, Exit]]:
    found = []
    for match in _VARIABLE.finditer(word):
        if match[1] and int(match[1]) < len(shell.pipe_statuses):
            found.append((match[0], shell.pipe_statuses[int(match[1])]))
        elif (name := match[2] or match[3]) in shell.statuses:
            found.append((match[0], shell.statuses[name]))
    return found


def _run_builtin(command: SimpleCommand, shell: _Shell) -> None:
    name, *words = command.argv
    if name in ("cd", "pushd"):
        target, *_ = split_arguments(words).operands or ["~" if name == "cd" else "-"]
        if name == "pushd":
            shell.pushed += (shell.directory,)
        shell.directory = None if target == "-" or target.startswith("+") else locate(shell.directory, target)
    elif name == "popd":
        shell.directory, shell.pushed = (shell.pushed or (None,))[-1], shell.pushed[:-1]
    elif name == "set":
        for word, value in zip(words, [*words[1:], ""], strict=False):
            if word.startswith(("-", "+")) and not word.startswith("--"):
                shell.errexit = word[0] == "-" if "e" in word or value == "errexit" else shell.errexit
                shell.pipefail = word[0] == "-" if value == "pipefail" else shell.pipefail
    elif name == "exit":
        shell.leaves_failing = len(words) == 1 and words[0].isdigit() and words[0] != "0"
        passed_on = command.reports[0][1] if command.reports else Exit(suspects=(command,))
        shell.leaves = passed_on if words else shell.statuses.get("?", Exit())
