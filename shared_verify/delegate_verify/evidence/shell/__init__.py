"""What a command line runs, writes and proves, as far as its text shows."""

from delegate_verify.evidence.shell.effects import outside_effect
from delegate_verify.evidence.shell.exits import exit_codes
from delegate_verify.evidence.shell.git import GitMove, git_moves
from delegate_verify.evidence.shell.model import Script, SimpleCommand
from delegate_verify.evidence.shell.script import parse
from delegate_verify.evidence.shell.words import plain_words
from delegate_verify.evidence.shell.writes import WrittenPath, may_write, written_paths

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
