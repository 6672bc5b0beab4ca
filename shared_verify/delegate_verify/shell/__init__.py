"""Reads shell command lines without running them: the commands in a line, the files it writes, its exit codes."""

from delegate_verify.shell.effects import outside_effect
from delegate_verify.shell.exits import exit_codes
from delegate_verify.shell.git import GitMove, git_moves
from delegate_verify.shell.model import Script, SimpleCommand
from delegate_verify.shell.script import parse
from delegate_verify.shell.words import plain_words
from delegate_verify.shell.writes import WrittenPath, may_write, written_paths

__all__ = [
    "GitMove",
    "Script",
    "SimpleCommand",
    "WrittenPath",
    "exit_codes",
    "git_moves",
    "may_write",
    "outside_effect",
    "parse",
    "plain_words",
    "written_paths",
]
