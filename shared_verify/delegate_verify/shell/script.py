"""Follows a parsed line as the shell would, to find where each command runs and whose exit status counts."""

from __future__ import annotations

import logging
import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from weakref import WeakValueDictionary

from delegate_verify.shell.model import Exit, Script, SimpleCommand
from delegate_verify.shell.syntax import Block, Chain, Pipeline, Stage, SyntaxReader
from delegate_verify.shell.words import locate, split_arguments
from delegate_verify.shell.wrappers import Unwrapped, program_name, unwrap

# Matches `${PIPESTATUS[0]}`, `$?`, `$name` or `${name}`.
_VARIABLE = re.compile(r"\$\{PIPESTATUS\[(?P<stage>[0-9])\]\}|\$\{(?P<braced>\?|\w++)\}|\$(?P<bare>\?|\w++)")
# Bounds `piped_to`, which would otherwise grow with the square of a pipeline's length.
_FILTERS_KEPT = 8
# A script stays cached while anything refers to it, so each line of a long run is parsed only once.
_CACHE: WeakValueDictionary[str, Script] = WeakValueDictionary()
# Keeps the newest scripts in the cache even when nothing else refers to them.
_RECENT: deque[Script] = deque(maxlen=64)


def parse(line: str) -> Script:
    """Parses a command line, with a cache. It never raises: an unreadable line gives `understood=False`."""
    script = _CACHE.get(line)
    if script is None:
        script = _CACHE[line] = _parse(line)
        _RECENT.append(script)
    return script


def _parse(line: str) -> Script:
    """Parses a command line, and marks the commands that the exit code of the whole line speaks for."""
    walker = _Walker()
    try:
        status = walker.walk_block(walker.reader.read(line), _Shell())
    except Exception:
        logging.getLogger("delegate_verify").debug("could not read a command line", exc_info=True)
        return Script(understood=False)
    if walker.reader.understood:
        for command in status.proves:
            command.decides_exit = True
        if culprit := status.culprit:
            culprit.is_last = True  # A failure of the line is this command's, wherever it stands.
    return Script(tuple(walker.commands), walker.reader.understood)


@dataclass(slots=True)
class _Shell:
    """The state of one shell process, as far as the text of the line shows it."""

    directory: str | None = "."
    directory_stack: tuple[str | None, ...] = ()
    """The directories that `pushd` has saved."""
    pipefail: bool = False
    errexit: bool = False
    remote: bool = False
    certain: bool = True
    depth: int = 0
    statuses: dict[str, Exit] = field(default_factory=dict)
    """The exit status held by `$?`, and by each variable that was copied from a status."""
    pipe_statuses: Sequence[Exit] = ()
    """The exit status of each stage of the last pipeline, as in `PIPESTATUS`."""
    exit_status: Exit | None = None
    """The status with which an `exit` command ends this shell. None until there is one."""
    exit_is_failure: bool = False
    """That `exit` was given a literal non-zero code."""
    may_have_exited: bool = False
    """An `exit 0` may have run, so that a zero status proves nothing about later commands."""

    def fork(self) -> _Shell:
        """Returns the state of a new subshell, which inherits everything but what `exit` has set."""
        return _Shell(
            directory=self.directory,
            directory_stack=self.directory_stack,
            pipefail=self.pipefail,
            errexit=self.errexit,
            remote=self.remote,
            certain=self.certain,
            depth=self.depth + 1,
            statuses=dict(self.statuses),
            pipe_statuses=self.pipe_statuses,
        )


def _merge_statuses(first: Exit, second: Exit) -> Exit:
    """Returns the status of `first && second`: zero proves both, and a failure may come from either."""
    return Exit(first.proves + second.proves, first.suspects + second.suspects)


def _unknown_suspect(label: str) -> SimpleCommand:
    """Returns a placeholder for `Exit.suspects`, so that a failure of `!` or a loop is blamed on no real command."""
    return SimpleCommand(words=(label,), argv=(label,))


class _Walker:
    """Walks a syntax tree in the order of execution, and collects its simple commands in `commands`."""

    def __init__(self) -> None:
        self.reader = SyntaxReader()
        self.commands: list[SimpleCommand] = []

    def walk_block(self, block: Block, shell: _Shell) -> Exit:
        """Collects the commands of a sequence such as `a; b & c`, and returns what its exit status says of them."""
        early_ends = Exit()  # The ways in which the block could have ended before its last chain.
        status = Exit()
        for position, chain in enumerate(block, start=1):
            start = len(self.commands)
            may_be_skipped = shell.may_have_exited
            status, ends_on_failure = self._walk_chain(chain, shell.fork() if chain.background else shell)
            if chain.background:
                status = shell.statuses["?"] = Exit()
                for command in self.commands[start:]:
                    command.background = True
            if may_be_skipped:
                status = Exit(suspects=status.suspects)
            if shell.exit_status is not None or position == len(block):
                break
            if ends_on_failure:
                early_ends = _merge_statuses(early_ends, status)
            else:
                early_ends = _merge_statuses(early_ends, Exit(suspects=self._failing_exits(start)))
        return _merge_statuses(early_ends, status)

    def _walk_chain(self, chain: Chain, shell: _Shell) -> tuple[Exit, bool]:
        """Collects the commands of a chain such as `a && b || c`.

        Returns the chain's exit status, and whether its failure ends the shell, as with `set -e` or `|| exit 1`.
        """
        chain_start = len(self.commands)
        first, *rest = chain.pipelines
        status = self._walk_pipeline(first, shell)
        if not rest:
            return status, shell.errexit and not first.negated
        if shell.exit_status is not None:
            return status, False
        ends_on_failure = False
        cd_may_be_skipped = False
        for pipeline in rest:
            directory_before = shell.directory
            following, exits_failing = self._walk_conditional(pipeline, status, shell)
            if shell.directory != directory_before:
                cd_may_be_skipped |= not all(command.rarely_fails for command in status.suspects)
                if pipeline.after == "||":
                    shell.directory = None
            # After `|| false`, as after `|| exit 1`, a failure stays a failure and the status keeps its meaning.
            is_just_false = [command.argv[0] for command in following.suspects] == ["false"]
            if pipeline.after == "&&":
                status = _merge_statuses(status, following)
            elif exits_failing:
                ends_on_failure = True
            elif not is_just_false:
                status = Exit(suspects=following.suspects + self._failing_exits(chain_start))
            shell.statuses["?"] = status
        if cd_may_be_skipped:
            shell.directory = None
        return status, ends_on_failure

    def _walk_conditional(self, pipeline: Pipeline, condition: Exit, shell: _Shell) -> tuple[Exit, bool]:
        """Collects the commands of a pipeline that follows `&&` or `||`, and so runs only under a condition.

        Returns the pipeline's exit status, and whether it exits the shell with a failure, as `exit 1` does.
        """
        start = len(self.commands)
        may_be_skipped = shell.may_have_exited
        status = self._walk_pipeline(pipeline, shell)
        if may_be_skipped:
            status = Exit(suspects=status.suspects)
        self._make_conditional(start, condition, on_success=pipeline.after == "&&")
        if shell.exit_status is None:
            return status, False
        passes_failure_on = pipeline.after == "||" and shell.exit_status is condition  # As in `a || exit $?`.
        exits_failing = shell.exit_is_failure or passes_failure_on
        if not exits_failing:
            shell.may_have_exited = True
        shell.exit_status = None  # The `exit` is conditional, so the walk goes on.
        return status, exits_failing

    def _failing_exits(self, start: int) -> tuple[SimpleCommand, ...]:
        """Returns the `exit` commands from index `start` on, except `exit 0`, as suspects for a failure of the line."""
        exits = [command for command in self.commands[start:] if command.argv[0] == "exit"]
        return tuple(command for command in exits if command.argv[1:] != ("0",))

    def _make_conditional(self, start: int, condition: Exit, *, on_success: bool) -> None:
        """Records that the commands from index `start` on run only if `condition` succeeded, or only if it failed."""
        if on_success:
            for command in self.commands[start:]:
                command.requires += condition.proves
            return
        culprit = condition.culprit
        for command in self.commands[start:]:
            if command.runs_if_failed is None:
                command.runs_if_failed = culprit

    def _walk_pipeline(self, pipeline: Pipeline, shell: _Shell) -> Exit:
        """Collects the commands of `a | b`, notes where each one's output goes, and returns the pipeline's status."""
        starts, statuses = [], []
        for stage in pipeline.stages:
            starts.append(len(self.commands))
            stage_shell = shell.fork() if len(pipeline.stages) > 1 else shell
            statuses.append(self._walk_stage(stage, stage_shell))
        for start, end in pairwise(starts):
            for command in self.commands[start:end]:
                command.piped_to += tuple(self.commands[end : end + _FILTERS_KEPT])
        status = statuses[-1]
        if shell.pipefail:
            for earlier in statuses[:-1]:
                status = _merge_statuses(earlier, status)
        if pipeline.negated:
            status = Exit(suspects=(_unknown_suspect("!"),))
        shell.statuses["?"] = status
        shell.pipe_statuses = statuses
        return status

    def _walk_stage(self, stage: Stage, shell: _Shell) -> Exit:
        """Collects the commands of one stage of a pipeline, its `$(...)` substitutions first. Returns its status."""
        start = len(self.commands)
        status = Exit()
        for substitution in stage.substitutions:
            status = self.walk_block(substitution, shell.fork())
        for command in self.commands[start:]:
            command.captured = True
        for name, value in stage.assignments:
            _assign(name, value, shell)
        if stage.shape == "call" and stage.words:
            return self._walk_call(stage, shell)
        start, directory = len(self.commands), shell.directory
        if stage.shape != "call":
            status = self._walk_compound(stage, shell)
        self._add_group_redirects(start, stage, shell, directory)
        return status

    def _walk_compound(self, stage: Stage, shell: _Shell) -> Exit:
        """Collects the commands of a group, subshell, function definition, `if` or loop, and returns its status."""
        if stage.shape == "braces":
            return self.walk_block(stage.bodies[0], shell)
        if stage.shape == "subshell":
            return self.walk_block(stage.bodies[0], shell.fork())
        start = len(self.commands)
        if stage.shape == "function":
            # A function may never be called, or be called from any directory.
            function_shell = shell.fork()
            function_shell.certain = False
            function_shell.directory = None
            self.walk_block(stage.bodies[0], function_shell)
            for command in self.commands[start:]:
                command.function = "".join(stage.words)
            return Exit()
        if stage.shape == "if":
            test, first_branch, other_branches = stage.bodies
            condition = self.walk_block(test, shell)
            self._walk_branch(first_branch, condition, shell, on_success=True)
            self._walk_branch(other_branches, condition, shell, on_success=False)
        else:
            self._walk_branch(stage.bodies[0], Exit(), shell, on_success=True)
        return Exit(suspects=(*self.commands[start:], _unknown_suspect(stage.shape)))

    def _walk_branch(self, branch: Block, condition: Exit, shell: _Shell, *, on_success: bool) -> None:
        """Collects the commands of an `if` branch or a loop body, which may or may not run."""
        start = len(self.commands)
        branch_shell = shell.fork()
        self.walk_block(branch, branch_shell)
        self._make_conditional(start, condition, on_success=on_success)
        may_exit_with_zero = branch_shell.exit_status is not None and not branch_shell.exit_is_failure
        if may_exit_with_zero or branch_shell.may_have_exited:
            shell.may_have_exited = True
        if branch_shell.directory != shell.directory:
            shell.directory = None

    def _add_group_redirects(self, start: int, stage: Stage, shell: _Shell, directory: str | None) -> None:
        """Records redirects that belong to no single command, as in `{ a; b; } > log`, on an added `:` command.

        The group's own commands are those from index `start` on.
        """
        if not stage.redirects:
            return
        if any("1" in redirect.streams for redirect in stage.redirects):
            for command in self.commands[start:]:
                command.captured = True
        self.commands.append(
            SimpleCommand(
                words=(":",),
                argv=(":",),
                directory=directory,
                remote=shell.remote,
                certain=stage.certain and shell.certain,
                redirects=tuple(stage.redirects),
                shell_directory=None if shell.remote else directory,
            )
        )

    def _walk_call(self, stage: Stage, shell: _Shell) -> Exit:
        """Collects a simple command, seen through wrappers such as `sudo` and `bash -c`, and returns its status."""
        inner = unwrap(stage.words, shell.directory, stage.heredoc)
        inner.remote |= shell.remote
        if inner.script is not None:
            return self._walk_quoted_script(inner.script, inner, stage, shell)
        command = SimpleCommand(
            words=tuple(stage.words),
            argv=(program_name(inner.words[0]), *inner.words[1:]),
            directory=inner.directory,
            program=inner.words[0],
            background=inner.background,
            remote=inner.remote,
            certain=stage.certain and shell.certain,
            redirects=tuple(stage.redirects),
            shell_directory=None if shell.remote else shell.directory,
            heredoc=stage.heredoc,
            reports=tuple(report for word in stage.words for report in _statuses_in(word, shell)),
        )
        self.commands.append(command)
        _apply_builtin(command, shell)
        if shell.exit_status is not None:
            return shell.exit_status
        if inner.background:
            return Exit()
        return Exit(proves=(command,), suspects=(command,))

    def _walk_quoted_script(self, script: str, inner: Unwrapped, stage: Stage, shell: _Shell) -> Exit:
        """Collects the commands in the text that is given to `bash -c`, `eval` or `ssh`, and returns its status."""
        start, directory = len(self.commands), shell.directory
        certain = stage.certain and shell.certain
        new_shell = _Shell(inner.directory, remote=inner.remote, certain=certain, depth=shell.depth + 1)
        status = self.walk_block(self.reader.read(script, depth=new_shell.depth), new_shell)
        if inner.words[0] == "eval":
            shell.directory = new_shell.directory
        launcher = SimpleCommand(words=tuple(stage.words), argv=tuple(inner.words))
        for command in self.commands[start:]:
            command.background |= inner.background
            command.launchers += (launcher,)
        self._add_group_redirects(start, stage, shell, directory)
        return Exit() if inner.background else status


def _statuses_in(word: str, shell: _Shell) -> list[tuple[str, Exit]]:
    """Returns each variable in a word, such as `$?`, that holds an earlier command's exit status, with that status."""
    found = []
    for match in _VARIABLE.finditer(word):
        name = match["braced"] or match["bare"]
        if name in shell.statuses:
            found.append((match[0], shell.statuses[name]))
        elif match["stage"] and int(match["stage"]) < len(shell.pipe_statuses):
            found.append((match[0], shell.pipe_statuses[int(match["stage"])]))
    return found


def _assign(name: str, value: str, shell: _Shell) -> None:
    """Applies `name=value` to the shell's state. Only a copy of an exit status, as in `code=$?`, is remembered."""
    shell.statuses.pop(name, None)
    for variable, status in _statuses_in(value, shell):
        if variable == value:
            shell.statuses[name] = status


def _apply_builtin(command: SimpleCommand, shell: _Shell) -> None:
    """Updates the shell's state if the command is `cd`, `pushd`, `popd`, `set` or `exit`."""
    name, *words = command.argv
    if name == "cd":
        _change_directory(words, shell, default="~")
    elif name == "pushd":
        shell.directory_stack += (shell.directory,)
        _change_directory(words, shell, default="-")
    elif name == "popd":
        shell.directory = shell.directory_stack[-1] if shell.directory_stack else None
        shell.directory_stack = shell.directory_stack[:-1]
    elif name == "set":
        _set_options(words, shell)
    elif name == "exit":
        _exit(command, shell)


def _change_directory(words: list[str], shell: _Shell, default: str) -> None:
    """Applies the arguments of `cd` or `pushd`. After `cd -` or `pushd +1`, the directory is unknown."""
    operands = split_arguments(words).operands
    target = operands[0] if operands else default
    if target == "-" or target.startswith("+"):
        shell.directory = None
    else:
        shell.directory = locate(shell.directory, target)


def _set_options(words: list[str], shell: _Shell) -> None:
    """Applies the arguments of `set`, of which only `errexit` (`-e`) and `pipefail` matter here."""
    for flags, next_word in pairwise([*words, ""]):
        if flags.startswith("--") or not flags.startswith(("-", "+")):
            continue
        turns_on = flags.startswith("-")
        if "e" in flags or next_word == "errexit":
            shell.errexit = turns_on
        if next_word == "pipefail":
            shell.pipefail = turns_on


def _exit(command: SimpleCommand, shell: _Shell) -> None:
    """Records the status with which an `exit` command ends the shell. `exit` and `exit $?` pass an earlier one on."""
    words = command.argv[1:]
    has_literal_code = len(words) == 1 and words[0].isdigit()
    shell.exit_is_failure = has_literal_code and words[0] != "0"
    if not words:
        shell.exit_status = shell.statuses.get("?", Exit())
    elif command.reports:
        _, shell.exit_status = command.reports[0]
    else:
        shell.exit_status = Exit(suspects=(command,))
