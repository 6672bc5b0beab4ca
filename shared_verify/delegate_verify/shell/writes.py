"""Finds the files that a command line writes or deletes.

Calls are blocked on the answer, so a path is named only when the line spells it out.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from delegate_verify.shell.git import GitCall, checked_out_paths, git_call
from delegate_verify.shell.model import SimpleCommand
from delegate_verify.shell.read_only import only_reads
from delegate_verify.shell.script import parse
from delegate_verify.shell.words import Expanded, inherit_expanded, is_literal, locate, split_arguments, word_set

# Matches `-i` or a cluster such as `-Ei`, without the backup suffix that may follow.
_SED_IN_PLACE = re.compile(r"-[Ernsuz]*+i")


class Target(NamedTuple):
    """A word of a command that names a file which the command writes or deletes."""

    word: str
    deleted: bool = False


class WrittenPath(NamedTuple):
    """A path that a command line writes or deletes."""

    path: str
    """Relative to where the line started, absolute, or under `~`. It may be a folder, as for `cp a b` or `rm -r`."""
    deleted: bool = False


def written_paths(line: str) -> list[WrittenPath]:
    """Returns the paths that a command line plainly writes or deletes, in order and without repeats."""
    if not _MAY_NAME_A_PATH.search(line):
        return []
    return list(dict.fromkeys(written for command in parse(line).commands for written in written_by(command)))


def may_write(line: str) -> bool:
    """True unless every command in the line is known to change no file."""
    script = parse(line)
    if not script.understood:
        return True
    for command in script.commands:
        redirects_to_a_file = any(not _is_device(redirect.target) for redirect in command.redirects)
        if redirects_to_a_file or not only_reads(command):
            return True
    return False


def written_by(command: SimpleCommand) -> list[WrittenPath]:
    """Returns the paths on this machine that one command plainly writes or deletes, by redirect or by argument."""
    if not command.certain:  # It may never run, as in a function's body.
        return []
    found = []
    # In `ssh host cmd > file`, the command is remote but the shell that opens the file is not.
    if command.shell_directory is not None or not command.remote:
        found += [(locate(command.shell_directory, redirect.target), False) for redirect in command.redirects]
    if not command.remote:
        directory, targets = write_targets(command)
        found += [(locate(directory, target.word), target.deleted) for target in targets]
    return [WrittenPath(path, deleted) for path, deleted in found if path and not _is_device(path)]


def write_targets(command: SimpleCommand) -> tuple[str | None, list[Target]]:
    """Returns the directory that a command works from, and the arguments that it writes to, literal or not."""
    name, *words = command.argv
    if call := git_call(command):
        return call.directory, [_as_pathspec(target) for target in _git_targets(call)]
    if name not in _WRITERS or not is_literal(name):
        return command.directory, []
    if "--help" in words or "--version" in words:
        return command.directory, []
    return command.directory, _WRITERS[name](words)


def _is_device(path: str) -> bool:
    """True for a path such as `/dev/null`, where a write leaves no file. `/dev/shm` holds real files."""
    return path.startswith(("/dev/", "/proc/")) and not path.startswith("/dev/shm/")


def _operand_targets(words: Sequence[str], *, valued: str = "", deleted: bool = False) -> list[Target]:
    """Returns every operand as a target, for programs such as `rm` and `touch`. `valued` options take a value."""
    return [Target(word, deleted) for word in split_arguments(words, word_set(valued)).operands if word != "-"]


def _copy_targets(words: Sequence[str], *, moves: bool = False) -> list[Target]:
    """Returns the files that `cp`, `ln` or `mv` creates. With `moves`, the sources come first, as deleted."""
    arguments = split_arguments(words, word_set("-t --target-directory -S --suffix"))
    sources = list(arguments.operands)
    destination = arguments.value("-t", "--target-directory")
    if destination is not None:
        into_folder = True
    elif len(sources) < 2:
        return []
    else:
        destination = sources.pop()
        looks_like_folder = destination.endswith(("/", "/.", "..")) or destination in (".", "~")
        into_folder = len(sources) > 1 or looks_like_folder
    targets = [Target(source, deleted=True) for source in sources] if moves else []
    if not into_folder or arguments.has("-T", "--no-target-directory"):
        return [*targets, Target(destination)]
    for source in sources:
        name = source if arguments.has("--parents") else posixpath.basename(source.rstrip("/"))
        path = posixpath.join(destination, name)
        is_known = is_literal(source) and is_literal(destination)
        targets.append(Target(path if is_known else Expanded(path)))
    return targets


def _sed_targets(words: Sequence[str]) -> list[Target]:
    """Returns the files that `sed -i` edits in place."""
    # `-i` takes its backup suffix attached in GNU sed, and as the next word in BSD sed. Both kinds are dropped.
    without_suffix = []
    for previous, word in pairwise(["", *words]):
        is_extension = word.startswith(".") and word[1:].isalpha()
        if previous == "-i" and (is_extension or not word):
            continue
        in_place = _SED_IN_PLACE.match(word)
        without_suffix.append(in_place[0] if in_place else word)
    arguments = split_arguments(without_suffix, word_set("-e --expression -f --file -l --line-length"))
    if not arguments.has("-i", "--in-place"):
        return []
    has_script_option = arguments.has("-e", "--expression", "-f", "--file")
    files = arguments.operands if has_script_option else arguments.operands[1:]
    return [Target(word) for word in files]


def _perl_targets(words: Sequence[str]) -> list[Target]:
    """Returns the files that a one-liner such as `perl -pi -e` edits in place."""
    without_suffix = []
    for word in words:
        has_backup_suffix = word.startswith("-") and "i." in word[:6]  # As in `-pi.bak`.
        without_suffix.append(word.partition(".")[0] if has_backup_suffix else word)
    arguments = split_arguments(without_suffix, word_set("-e -E -I -M -m -F"), in_order=True)
    if arguments.has("-i") and arguments.has("-p", "-n") and arguments.has("-e", "-E"):
        return [Target(word) for word in arguments.operands]
    return []


def _dd_targets(words: Sequence[str]) -> list[Target]:
    """Returns the file that `dd of=FILE` writes."""
    return [Target(inherit_expanded(word, word.removeprefix("of="))) for word in words if word.startswith("of=")]


def _output_option_targets(words: Sequence[str], *, options: str) -> list[Target]:
    """Returns the files named by an output option, as in `-o FILE`, for programs with too many options to parse."""
    if "--output-dir" in words:
        return []
    values = [value for option, value in pairwise(words) if option in options.split()]
    # `-` is standard output, and curl replaces `#1` in a file's name.
    return [Target(value) for value in values if not value.startswith("-") and "#" not in value]


def _git_targets(call: GitCall) -> list[Target]:
    """Returns the files in the work tree that `git rm`, `mv`, `checkout` or `restore` writes or deletes."""
    subcommand, arguments, _ = call
    if subcommand == "rm" and not arguments.has("--cached"):
        return [Target(word, deleted=True) for word in arguments.operands]
    if subcommand == "mv":
        return _copy_targets(["--", *arguments.operands], moves=True)
    if subcommand == "checkout":
        return [Target(word) for word in checked_out_paths(arguments)]
    if subcommand == "restore":
        only_unstages = arguments.has("-S", "--staged") and not arguments.has("-W", "--worktree")
        return [] if only_unstages else [Target(word) for word in arguments.operands]
    return []


def _as_pathspec(target: Target) -> Target:
    """Marks a target that git reads as a pattern, quoted or not, as `Expanded`, so it is not taken for one file."""
    word = target.word
    has_wildcard = any(mark in word for mark in "*?[")
    # `.` stands for whichever files happen to differ.
    if has_wildcard or word == "." or word.startswith(":"):
        return Target(Expanded(word), target.deleted)
    return target


# For each program that writes files, the function that finds those files among its arguments.
_WRITERS: dict[str, Callable[[Sequence[str]], list[Target]]] = {
    "rm": partial(_operand_targets, deleted=True),
    "unlink": partial(_operand_targets, deleted=True),
    "tee": _operand_targets,
    "touch": partial(_operand_targets, valued="-d --date -r --reference -t"),
    "truncate": partial(_operand_targets, valued="-s --size -r --reference"),
    "cp": _copy_targets,
    "ln": _copy_targets,
    "mv": partial(_copy_targets, moves=True),
    "sed": _sed_targets,
    "gsed": _sed_targets,
    "perl": _perl_targets,
    "dd": _dd_targets,
    "curl": partial(_output_option_targets, options="-o --output -so -sSo -Lo -sLo -sSLo -fsSLo"),
    "wget": partial(_output_option_targets, options="-O -qO --output-document"),
    "sort": partial(_output_option_targets, options="-o --output"),
}
# Matches a redirect to a file, or the name of a program that writes. Other lines need not load the shell parser.
_MAY_NAME_A_PATH = re.compile(rf">(?!&[0-9]\b|\s?/dev/null\b)|\b(?:checkout|restore|{'|'.join(_WRITERS)})\b")
