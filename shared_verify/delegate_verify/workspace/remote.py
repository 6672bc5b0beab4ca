"""A workspace on another machine or in a sandbox, of which nothing is needed but a POSIX shell and its usual tools."""

from __future__ import annotations

import io
import math
import os
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import dropwhile
from typing import Literal

from delegate_verify import limits
from delegate_verify.errors import UndecidableError
from delegate_verify.workspace.base import Completed, FileInfo, Workspace
from delegate_verify.workspace.channel import Channel, Shell, new_name, temp_path

# A line becomes one argument of a program, quoted twice more on the way, and Linux limits that to 128 KiB.
_LINE_CHARS = 16_000
_KINDS: dict[bytes, Literal["file", "directory", "other"]] = {b"f": "file", b"d": "directory", b"o": "other"}
# What `os.fsdecode` puts in place of bytes that are not UTF-8.
_NOT_UTF8 = re.compile("([\udc80-\udcff]+)")

_TIMEOUT_EXIT_CODES = (124, 137, 143)
"""From `timeout` itself, and from a program that it ended with SIGKILL or SIGTERM."""

_GREETING = r"""pwd -P; printf '%s\n' "$HOME"; (cd -P "${TMPDIR:-/tmp}" && pwd) || echo /tmp"""

# Defines `measure`, which prints a path's size, change time and mode with the `stat` of GNU, BSD or BusyBox.
# Only GNU's has fractions of a second.
_MEASURE = r"""
case $(stat -c %.9Z / 2>/dev/null) in
  *[0-9][.,][0-9]*) measure() { stat -L -c '%s %.9Z %a' "$1"; } ;;
  '') measure() { stat -L -f '%z %c %Mp%Lp' "$1"; } ;;
  *) measure() { stat -L -c '%s %Z %a' "$1"; } ;;
esac"""

# Prints a path's kind, real path and measures. It resolves symlinks itself, since only GNU has `realpath -m`.
_STAT = r"""
each() {
  if [ -f "$1" ]; then kind=f; elif [ -d "$1" ]; then kind=d; elif [ -e "$1" ]; then kind=o; else kind=m; fi
  place=$1 rest= links=0
  until cd -P "${place:-/}" 2>/dev/null; do
    if [ -L "$place" ] && [ $links -lt 40 ]; then
      links=$((links + 1)) target=$(readlink "$place"; echo .)
      case $target in /*) place=${target%??} ;; *) place=${place%/*}/${target%??} ;; esac
    else
      [ -n "$place" ] || exit
      rest=/${place##*/}$rest place=${place%/*}
    fi
  done
  printf '%s\000%s\000' $kind "${PWD%/}${rest:-/}"
  [ $kind = m ] || measure "$1"
  printf '\000'
}"""

_DIGEST = r"""
for sum in sha256sum shasum md5sum cksum; do command -v $sum >/dev/null && break; done
$sum >/dev/null || exit
each() { [ -f "$1" ] && $sum <"$1" || echo; }"""

# `timeout` leads a process group, which is ended afterwards so that nothing left running holds the pipes open.
_RUN = r"""
timeout -k 1 1 true 2>/dev/null && limited="timeout -k 2 $seconds" || limited=
each() {
  began=$(date +%s); : >"$d/group"
  { {
    (
      [ -r /proc/self/stat ] && read -r own _ </proc/self/stat && echo "$own" >"$d/group"
      cd "$folder" && command -v "$1" >/dev/null || exit 127
      exec $limited "$@"
    ) 2>&3 3>&-
    echo $? >"$d/code"
    read -r group <"$d/group" && [ -n "$limited" ] && kill -s KILL -- "-$group" 2>/dev/null
  } | tail -c $keep >"$d/out"; } 3>&1 | tail -c $keep >"$d/err"
  echo $(cat "$d/code") $(($(date +%s) - began)) $(wc -c <"$d/out") $(wc -c <"$d/err")
  cat "$d/out" "$d/err"
}"""


class RemoteWorkspace(Workspace):
    """A workspace that is reached through a host's shell tool.

    The constructor and each method take one round trip, unless the request or the answer is long.
    """

    def __init__(self, shell: Shell, cwd: str | None = None) -> None:
        """Asks the remote shell, in `cwd` if that is given, for its working, home and temp folders."""
        self._channel = Channel(shell)
        move = f"cd {shell_word(cwd)} || exit; " if cwd else ""
        greeting = os.fsdecode(self._channel.greet(move + _GREETING)).split("\n")
        if len(greeting) != 3 or not greeting[0].startswith("/"):
            raise UndecidableError("the workspace's shell did not name its directory")
        self.cwd, self.home, temp = greeting
        self.temp_folders = tuple(dict.fromkeys([temp, *Workspace.temp_folders]))

    def run(
        self, argv: Sequence[str], *, cwd: str, timeout: float, output_limit: int = limits.COMMAND_OUTPUT_BYTES
    ) -> Completed:
        return self.run_all([argv], cwd=cwd, timeout=timeout, output_limit=output_limit)[0]

    def run_all(
        self, programs: Sequence[Sequence[str]], *, cwd: str, timeout: float, output_limit: int
    ) -> list[Completed]:
        return self._run(programs, cwd, timeout, output_limit)

    def run_approved(self, argv: Sequence[str], *, cwd: str, timeout: float) -> Completed:
        """Runs a command that a person approved, in a way that lets the backend's own approval rules see it."""
        # This line never runs. It only shows the backend the command as written.
        written = dropwhile(lambda word: word == "env" or word.startswith("DELEGATE_VERIFY_"), argv)
        shown = f"false && exec {shlex.join(written)}"
        return self._run([argv], cwd, timeout, limits.COMMAND_OUTPUT_BYTES, preface=shown)[0]

    def _run(
        self, programs: Sequence[Sequence[str]], cwd: str, timeout: float, output_limit: int, preface: str = ""
    ) -> list[Completed]:
        """Runs programs in turn on the remote machine, after the shell line `preface`, and returns their results.

        Of an output past the limit the end is kept, since a test runner prints its summary last.
        """
        seconds = math.ceil(timeout)
        script = f"{preface}\nfolder={shell_word(cwd)} seconds={seconds} keep={output_limit + 1}{_RUN}"
        results: list[Completed] = []
        for calls in _calls_of_each(programs):
            answer = self._channel.ask("\n".join([script, *calls]), seconds * len(calls) + limits.REMOTE_SECONDS)
            stream = io.BytesIO(answer)
            for _ in calls:
                code, elapsed, stdout_size, stderr_size = _parse_numbers(stream.readline(), count=4)
                stdout = stream.read(int(stdout_size))[-output_limit:]
                stderr = stream.read(int(stderr_size))[-output_limit:]
                timed_out = code in _TIMEOUT_EXIT_CODES and elapsed >= seconds
                cut = max(stdout_size, stderr_size) > output_limit
                results.append(Completed(None if timed_out else int(code), stdout, stderr, cut))
        return results

    def stat(self, paths: Sequence[str]) -> list[FileInfo]:
        """Returns what is at each path, from the three NUL-separated fields that `_STAT` prints for it."""
        fields = self._for_each(_MEASURE + _STAT, paths).split(b"\0")
        infos = []
        for kind, path, measures in zip(fields[0:-1:3], fields[1::3], fields[2::3], strict=True):
            real_path = posixpath.normpath(os.fsdecode(path))
            if kind not in _KINDS:
                infos.append(FileInfo(real_path, "missing"))
                continue
            if not measures:
                raise UndecidableError(f"`stat` does not work on {real_path}")
            size, changed_at, octal = _parse_numbers(measures, count=3)
            infos.append(FileInfo(real_path, _KINDS[kind], int(size), changed_at, int(f"{octal:.0f}", 8)))
        return infos

    def read(self, path: str, limit: int) -> bytes:
        """Returns the first `limit` bytes of a regular file on the remote machine."""
        word = shell_word(self._absolute(path))
        try:
            return self._channel.ask(
                f"[ -f {word} ] || {{ echo not a regular file >&2; exit 1; }}; head -c {limit} <{word}"
            )
        except UndecidableError as error:
            raise UndecidableError(f"cannot read {path}: {error}") from None

    def digests(self, paths: Sequence[str]) -> list[str | None]:
        """Returns each regular file's hash, by the best tool that the remote machine has, and None for other paths."""
        lines = self._for_each(_DIGEST, paths).decode("ascii", "replace").splitlines()
        return [line.strip(" *-") or None for line in lines]

    def now(self) -> float:
        """Returns the time on the clock that stamps remote files, by making a file and reading its change time."""
        measures = self._channel.ask(f'{_MEASURE}\n: >"$d/now"; measure "$d/now"')
        _size, changed_at, _mode = _parse_numbers(measures, count=3)
        return changed_at

    def store(self, name: str, text: str) -> str:
        """Saves text in a new private temp folder, which the machine cleans up, and returns the path."""
        data, folder = text.encode("utf-8", "replace"), temp_path(new_name())
        file = f"{folder}/{shell_word(posixpath.basename(name))}"
        # Escapes keep the text from being read as shell code, here or by the backend.
        pieces = (data[start : start + 500] for start in range(0, len(data), 500))
        steps = [f"mkdir {folder} && : >{file} || exit"]
        steps += [f"printf '{_escaped(piece)}' >>{file}" for piece in pieces]
        steps.append(f"[ $(($(wc -c <{file}))) = {len(data)} ] && printf %s {file}")
        answers = [self._channel.ask("\n".join(["umask 077", *group])) for group in _grouped(steps)]
        return posixpath.normpath(os.fsdecode(answers[-1]))

    def _absolute(self, path: str) -> str:
        return posixpath.join(self.cwd, path)

    def _for_each(self, definition: str, paths: Sequence[str]) -> bytes:
        """Calls the shell function `each`, which `definition` defines, on every path, and returns all its output."""
        groups = _calls_of_each([[self._absolute(path)] for path in paths])
        return b"".join(self._channel.ask("\n".join([definition, *calls])) for calls in groups)


def _calls_of_each(arguments: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    """Yields shell lines that call `each` on every list of arguments, in groups that fit one round trip."""
    return _grouped([" ".join(["each", *map(shell_word, words)]) for words in arguments])


def _grouped(lines: Sequence[str]) -> Iterator[list[str]]:
    """Yields the lines in order, in groups that are short enough to send as one command."""
    group: list[str] = []
    length = 0
    for line in lines:
        if group and length + len(line) > _LINE_CHARS:
            yield group
            group, length = [], 0
        group.append(line)
        length += len(line)
    if group:
        yield group


def shell_word(text: str) -> str:
    """Returns the text quoted as one shell word. Bytes that are not UTF-8 are sent as `printf` escapes."""
    if "\0" in text:
        raise UndecidableError("a path or an argument holds a NUL character")
    word = ""
    for piece in _NOT_UTF8.split(text):
        if _NOT_UTF8.match(piece):
            word += f"\"$(printf '{_escaped(os.fsencode(piece))}')\""
        else:
            word += _quoted(piece)
    return word


def _quoted(text: str) -> str:
    """Returns the text quoted for the shell.

    A path gets quotes even if it needs none, or a backend may take a name such as gunicorn.conf.py for a program.
    """
    word = shlex.quote(text)
    looks_like_a_path = "/" in text or "." in text
    if word == text and looks_like_a_path:
        return f"'{text}'"
    return word


def _escaped(data: bytes) -> str:
    """Returns a `printf` format that prints the bytes, with an octal escape for all but letters and digits."""
    return "".join(chr(byte) if bytes([byte]).isalnum() else f"\\{byte:03o}" for byte in data)


def _parse_numbers(line: bytes, count: int) -> list[float]:
    """Returns the numbers on a line of output. Raises `UndecidableError` unless there are exactly `count`."""
    try:
        # In some locales `stat` writes a decimal comma.
        numbers = [float(word.replace(b",", b".")) for word in line.split()]
    except ValueError:
        numbers = []
    if len(numbers) != count:
        raise UndecidableError("the workspace's tools gave an answer in an unknown form")
    return numbers
