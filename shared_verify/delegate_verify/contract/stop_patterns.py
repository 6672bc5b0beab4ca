"""Matches tools and shell commands against the patterns of `stop_when`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

from delegate_verify.runners.recognise import recognise
from delegate_verify.shell import SimpleCommand
from delegate_verify.shell.effects import is_rehearsal
from delegate_verify.shell.read_only import only_reads
from delegate_verify.shell.words import word_set
from delegate_verify.shell.wrappers import PYTHON, is_wrapper

_ONLY_MENTIONS_ITS_WORDS = word_set("echo printf grep egrep rg ag cat man which type ls head tail sed awk")
_ONLY_HANDLES_FILES = word_set("git mkdir rmdir touch chmod chown rm cp mv ln tee tar zip unzip")
_BEFORE_A_PACKAGE = word_set("install uninstall add remove show info")
_DATABASE_CLIENTS = word_set("psql mysql mariadb sqlite3 duckdb sqlcmd mongosh redis-cli")
_MOST_WORDS_BEFORE_A_PROGRAM = 8


def tool_matches(pattern: str, tool: str) -> bool:
    """True if a `stop_when` glob matches a tool's name, with or without the prefixes that a host gives an MCP tool.

    So `send_*` matches `mcp__office__send_email`.
    """
    parts = _split_tool_name(tool)
    wanted = "_".join(_split_tool_name(pattern.removeprefix("mcp__")))
    return any(fnmatchcase("_".join(parts[start:]), wanted) for start in range(len(parts)))


def _split_tool_name(name: str) -> list[str]:
    """Returns the lower-case parts of a name such as `mcp__office__send_email`: any prefixes, and then the tool."""
    return re.split(r"__|\.", name.lower())


def command_matches(pattern: str, command: SimpleCommand) -> bool:
    """True if a command is one that a `stop_when` pattern, such as `git push *`, means.

    The match is broad. The command may stand behind any wrapper, and have options between the pattern's words and
    arguments after them. A dry run does not match.
    """
    if is_rehearsal(command) and "--dry-run" not in pattern:
        return False
    wanted = pattern.split()
    while wanted[-1:] == ["*"]:
        wanted.pop()
    if not wanted:
        return True
    if wanted[0].startswith("*"):
        return _matches_anywhere(pattern, command)
    for candidate in (command, *command.launchers):
        if any(_starts_with(wanted, words) for words in _words_from_each_program(candidate)):
            return True
    return _is_among_operands(wanted, command.argv) and _may_run_its_operands(command)


def _matches_anywhere(pattern: str, command: SimpleCommand) -> bool:
    """True if a stop pattern such as `*DROP TABLE*` matches the command's text, or the SQL that it feeds a database."""
    program = command.argv[0]
    if program in _ONLY_MENTIONS_ITS_WORDS:
        return False
    sql = command.heredoc if program in _DATABASE_CLIENTS else ""
    return fnmatchcase(" ".join([*command.words, sql]), f"{pattern}*")


def _words_from_each_program(command: SimpleCommand) -> list[Sequence[str]]:
    """Returns the words from the program on, and from each wrapper on, so that a stop pattern can match either."""
    position_of_program = len(command.words) - len(command.argv)
    leading_words = command.words[: position_of_program + 1]
    starts = [index for index, word in enumerate(leading_words) if index == 0 or is_wrapper(word)]
    return [command.argv, *(command.words[start:] for start in starts)]


def _is_among_operands(wanted: list[str], argv: Sequence[str]) -> bool:
    """True if a stop pattern's words begin among a command's first arguments, as they do behind an unknown wrapper.

    A package's name, as in `pip install docker`, does not count.
    """
    for start in range(1, min(len(argv), _MOST_WORDS_BEFORE_A_PROGRAM)):
        if _starts_with(wanted, argv[start:]) and _BEFORE_A_PACKAGE.isdisjoint(argv[1:start]):
            return True
    return False


def _may_run_its_operands(command: SimpleCommand) -> bool:
    """True if the program may be a wrapper that starts a stopped command. `cd terraform` starts nothing."""
    program = command.argv[0]
    if program in _ONLY_MENTIONS_ITS_WORDS | _ONLY_HANDLES_FILES or only_reads(command):
        return False
    job = recognise(command)
    if job is None:
        return True
    runner_programs = {line.split()[0] for runner in job.runners for line in runner.commands}
    return program not in runner_programs


def _starts_with(wanted: list[str], words: Sequence[str]) -> bool:
    """True if `words` run a stop pattern's program with its arguments. All versions of Python count as one."""
    program, wanted_program = words[0].rpartition("/")[2], wanted[0].rpartition("/")[2]
    are_both_python = PYTHON.fullmatch(program) and PYTHON.fullmatch(wanted_program)
    if not fnmatchcase(program, wanted_program) and not are_both_python:
        return False
    return _has_arguments(wanted[1:], words[1:])


def _has_arguments(wanted: list[str], arguments: Sequence[str]) -> bool:
    """True if the arguments hold each option of a stop pattern anywhere, and begin with its operands in order.

    Options and their values may stand between the operands. After a `*`, the rest may stand anywhere.
    """
    if not all(_has_option(option, arguments) for option in wanted if option.startswith("-")):
        return False
    operands = [word for word in wanted if not word.startswith("-")]
    for previous, word in pairwise(("", *arguments)):
        if not operands:
            break
        if operands[0] == "*":
            return all(any(fnmatchcase(argument, operand) for argument in arguments) for operand in operands)
        if fnmatchcase(word, operands[0]):
            operands.pop(0)
        elif not word.startswith("-") and not previous.startswith("-"):
            return False
    return not operands


def _has_option(option: str, arguments: Sequence[str]) -> bool:
    """True if the arguments hold a stop pattern's option, also as `--name=value` or with its letters regrouped."""
    if not option.startswith("--"):
        short_options = [word for word in arguments if word.startswith("-") and not word.startswith("--")]
        if set(option[1:]) <= {letter for word in short_options for letter in word[1:]}:
            return True
    return any(fnmatchcase(word, option) or fnmatchcase(word.partition("=")[0], option) for word in arguments)
