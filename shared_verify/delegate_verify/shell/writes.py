"""The files that a line writes. Calls are blocked on this, so a path is named only when the line spells it out."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from delegate_verify.shell.git import checked_out_paths, git_call
from delegate_verify.shell.model import SimpleCommand, once_per_command
from delegate_verify.shell.read_only import only_reads
from delegate_verify.shell.script import parse
from delegate_verify.shell.words import Expanded, is_literal, locate, names, part_of, split_arguments

_SED_IN_PLACE = re.compile(r"-[Ernsuz]*+i")

Targets = Iterator[tuple[str, bool]]
"""Words that name files, each with whether the file is removed."""


class WrittenPath(NamedTuple):
    path: str
    """Relative to where the line started, absolute, or under `~`. It may be a folder, as for `cp a b` or `rm -r`."""
    deleted: bool = False


def written_paths(line: str) -> list[WrittenPath]:
    if not _MAY_NAME_A_PATH.search(line):
        return []
    return list(dict.fromkeys(written for command in parse(line).commands for written in written_by(command)))


def may_write(line: str) -> bool:
    """False only when every command is known to change no file."""
    script = parse(line)
    return not script.understood or not all(
        only_reads(command) and all(_is_device(redirect.target) for redirect in command.redirects)
        for command in script.commands
    )


@once_per_command
def written_by(command: SimpleCommand) -> list[WrittenPath]:
    if not command.certain:
        return []
    found = []
    if command.shell_directory is not None or not command.remote:
        found += [(locate(command.shell_directory, redirect.target), False) for redirect in command.redirects]
    if not command.remote:
        directory, targets = write_targets(command)
        found += [(locate(directory, word), deleted) for word, deleted in targets]
    return [WrittenPath(path, deleted) for path, deleted in found if path and not _is_device(path)]


def write_targets(command: SimpleCommand) -> tuple[str | None, list[tuple[str, bool]]]:
    """The directory that a command works from, and the words that it writes to, literal or not."""
    name, *words = command.argv
    if call := git_call(command):
        return call.directory, list(_git(command))
    if name not in _WRITERS or not is_literal(name) or "--help" in words or "--version" in words:
        return command.directory, []
    return command.directory, list(_WRITERS[name](words))


def _is_device(path: str) -> bool:
    return path.startswith(("/dev/", "/proc/")) and not path.startswith("/dev/shm/")


def _each(valued: str = "", *, deleted: bool = False) -> Callable[[Sequence[str]], Targets]:
    options = names(valued)
    return lambda words: ((word, deleted) for word in split_arguments(words, options).operands if word != "-")


def _copy(words: Sequence[str], *, moves: bool = False) -> Targets:
    arguments = split_arguments(words, names("-t --target-directory -S --suffix"))
    sources, folder = list(arguments.operands), arguments.value("-t", "--target-directory")
    if folder is None and len(sources) < 2:
        return
    target = sources.pop() if folder is None else folder
    if moves:
        yield from ((source, True) for source in sources)
    into_folder = folder is not None or len(sources) > 1 or target.endswith(("/", "/.", "..")) or target in (".", "~")
    if not into_folder or arguments.has("-T", "--no-target-directory"):
        yield target, False
        return
    for source in sources:
        path = posixpath.join(target, source if arguments.has("--parents") else posixpath.basename(source.rstrip("/")))
        yield (path if is_literal(source) and is_literal(target) else Expanded(path)), False


def _sed(words: Sequence[str]) -> Targets:
    # `-i` takes its backup suffix attached in GNU sed, and as the next word in BSD sed.
    words = [
        found[0] if (found := _SED_IN_PLACE.match(word)) else word
        for before, word in pairwise(["", *words])
        if not (before == "-i" and (word == "" or (word[0] == "." and word[1:].isalpha())))
    ]
    arguments = split_arguments(words, names("-e --expression -f --file -l --line-length"))
    if arguments.has("-i", "--in-place"):
        has_script = arguments.has("-e", "--expression", "-f", "--file")
        yield from ((word, False) for word in arguments.operands[0 if has_script else 1 :])


def _perl(words: Sequence[str]) -> Targets:
    switches = [word.partition(".")[0] if word.startswith("-") and "i." in word[:6] else word for word in words]
    arguments = split_arguments(switches, names("-e -E -I -M -m -F"), in_order=True)
    if arguments.has("-i") and arguments.has("-p", "-n") and arguments.has("-e", "-E"):
        yield from ((word, False) for word in arguments.operands)


def _dd(words: Sequence[str]) -> Targets:
    return ((part_of(word, word[3:]), False) for word in words if word.startswith("of="))


def _output_option(*options: str) -> Callable[[Sequence[str]], Targets]:
    """For programs with too many options to list: only `-o FILE` and the like, as two words."""

    def targets(words: Sequence[str]) -> Targets:
        for option, value in pairwise(words):
            if option in options and not value.startswith("-") and "#" not in value and "--output-dir" not in words:
                yield value, False

    return targets


def _git(command: SimpleCommand) -> Targets:
    subcommand, arguments, _ = git_call(command) or ("", split_arguments(()), None)
    targets: list[tuple[str, bool]] = []
    if subcommand == "rm" and not arguments.has("--cached"):
        targets = [(word, True) for word in arguments.operands]
    elif subcommand == "mv":
        targets = list(_copy(["--", *arguments.operands], moves=True))
    elif subcommand == "checkout":
        targets = [(word, False) for word in checked_out_paths(arguments)]
    elif subcommand == "restore" and (arguments.has("-W", "--worktree") or not arguments.has("-S", "--staged")):
        targets = [(word, False) for word in arguments.operands]
    for word, deleted in targets:
        # git expands a pathspec itself, quoted or not, and `.` is whichever files happen to differ.
        is_pattern = word == "." or word.startswith(":") or any(mark in word for mark in "*?[")
        yield (Expanded(word) if is_pattern else word), deleted


_WRITERS: dict[str, Callable[[Sequence[str]], Targets]] = {
    "rm": _each(deleted=True),
    "unlink": _each(deleted=True),
    "tee": _each(),
    "touch": _each("-d --date -r --reference -t"),
    "truncate": _each("-s --size -r --reference"),
    "cp": _copy,
    "ln": _copy,
    "mv": lambda words: _copy(words, moves=True),
    "sed": _sed,
    "gsed": _sed,
    "perl": _perl,
    "dd": _dd,
    "curl": _output_option("-o", "--output", "-so", "-sSo", "-Lo", "-sLo", "-sSLo", "-fsSLo"),
    "wget": _output_option("-O", "-qO", "--output-document"),
    "sort": _output_option("-o", "--output"),
}
# This runs before every tool call, and most lines need not be parsed at all.
_MAY_NAME_A_PATH = re.compile(rf">(?!&[0-9]\b|\s?/dev/null\b)|\b(?:checkout|restore|{'|'.join(_WRITERS)})\b")
