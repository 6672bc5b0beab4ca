"""Gets exact bytes through a host's shell tool, which cuts, redacts and decorates its output for a model to read."""

from __future__ import annotations

import math
import re
import secrets
import zlib
from collections.abc import Callable

from delegate_verify import limits
from delegate_verify.errors import UndecidableError
from delegate_verify.support.text import shorten

Shell = Callable[[str, float], tuple[int | None, str]]
"""Runs a POSIX shell line within a number of seconds, and gives its exit code (None after a timeout) and output."""

# Hexadecimal in letters, on short marked lines: nothing in that looks like a key, a card or a phone number.
_DIGITS, _LETTERS = "0123456789abcdef", "ghijklmnopqrstuv"
_TO_DIGITS = str.maketrans(_LETTERS, _DIGITS)
_ENCODE = f"encode() {{ od -An -v -tx1 | tr -d ' \\t' | tr {_DIGITS} {_LETTERS} | sed 's/.*/~&~/'; }}"
# One encoded line, such as `~momp~` for the bytes 0x68 0x69.
_DATA_LINE = re.compile(r"~((?:[g-v]{2}){1,64})~")
_RULER_BYTES = 64_000
"""How much `greet` prints to measure where the host cuts an output."""
_LEAST_PAGE_BYTES = 64
_CLEAN_UP = '{ rm -f "$d"/*; rmdir "$d"; }'


def new_name() -> str:
    """Returns a random name for a temp folder or a marker. It has only letters, so no host redacts it as a secret."""
    return "dv" + secrets.token_hex(6).translate(str.maketrans(_DIGITS, _LETTERS))


def temp_path(name: str) -> str:
    """Returns a quoted shell word for the path of `name` in the remote machine's temp folder."""
    return f'"${{TMPDIR:-/tmp}}/{name}"'


class Channel:
    """Runs scripts through a host's shell, and fetches their output encoded, in pages that the host does not cut."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._page = _LEAST_PAGE_BYTES

    def greet(self, script: str) -> bytes:
        """Returns the short output of a script, and in the same round trip measures how long a page may be."""
        name = new_name()
        # The backend may keep either end of a long output, so the answer stands at both.
        answer = f"printf '%s<\\n' {name}; printf %s \"$answer\" | encode; printf '%s>\\n' {name}"
        ruler = f"head -c {_RULER_BYTES} /dev/zero | encode"
        text = self._send([f"answer=$({script})", answer, ruler, answer], limits.REMOTE_SECONDS)
        self._page = max(_LEAST_PAGE_BYTES, len(_decode(text)) * 9 // 10)
        for section in text.split(f"{name}<")[1:]:
            data, closed, _ = section.partition(f"{name}>")
            greeting = _decode(data)
            if closed and greeting:
                return greeting
        raise UndecidableError(f"the workspace's shell did not answer: {shorten(text)}")

    def ask(self, script: str, timeout: float = limits.REMOTE_SECONDS) -> bytes:
        """Runs a script once and returns its output. Raises `UndecidableError` unless it exits 0.

        The script may keep files in the folder `$d`. Its output is saved there, compressed if possible, and fetched in
        pages.
        """
        name = new_name()
        steps = [
            f'd={temp_path(name)}; mkdir -m 700 "$d" || exit',
            f'(\n{script}\n) </dev/null >"$d/plain" 2>"$d/said"; status=$?',
            '[ $status = 0 ] || cat "$d/said" >"$d/plain"',
            'form=z; gzip <"$d/plain" >"$d/answer" 2>/dev/null || { form=p; mv "$d/plain" "$d/answer"; }',
            'size=$(($(wc -c <"$d/answer")))',
            f"printf '%s=%s,%s,%s.\\n' {name} $status $form $size",
            self._page_command(0),
            f"[ $size -gt {self._page} ] && [ $size -le {limits.REMOTE_TRANSFER_BYTES} ] || {_CLEAN_UP}",
        ]
        text = self._send(steps, timeout)
        header = re.search(rf"{name}=(\d+),([zp]),(\d+)\.", text)
        if not header:
            raise UndecidableError(f"the workspace's shell did not answer: {shorten(text)}")
        exit_code, form, size = header.groups()
        data = self._fetch_pages(name, _decode(text[header.end() :]), int(size))
        if form == "z":
            data = _gunzip(data)
        if exit_code != "0":
            raise UndecidableError(shorten(data.decode("utf-8", "replace")) or "the workspace's shell failed")
        return data

    def _fetch_pages(self, name: str, first_page: bytes, size: int) -> bytes:
        """Returns a saved answer of `size` bytes, fetching each page after the first. The last fetch deletes it."""
        if size > limits.REMOTE_TRANSFER_BYTES:
            most = limits.REMOTE_TRANSFER_BYTES // limits.MIB
            raise UndecidableError(f"over the limit of {most} MiB, compressed, for one answer from a remote workspace")
        pages = [first_page]
        for number in range(1, math.ceil(size / self._page)):
            is_last = (number + 1) * self._page >= size
            steps = [f"d={temp_path(name)}", self._page_command(number), _CLEAN_UP if is_last else ":"]
            pages.append(_decode(self._send(steps, limits.REMOTE_SECONDS)))
        data = b"".join(pages)
        if len(data) != size:
            raise UndecidableError("the workspace's answer was damaged on its way here")
        return data

    def _page_command(self, number: int) -> str:
        """Returns the shell command that prints one encoded page of the saved answer."""
        return f'tail -c +{number * self._page + 1} "$d/answer" 2>/dev/null | head -c {self._page} | encode'

    def _send(self, steps: list[str], timeout: float) -> str:
        """Runs shell lines in one round trip, with `encode` defined, and returns the text as the host gives it."""
        # The subshell leaves a persistent shell's directory and variables as they were.
        code, text = self._shell("\n".join(["(", _ENCODE, *steps, ")"]), timeout)
        if code is None:
            raise UndecidableError(f"the workspace did not answer within {timeout:g} s")
        return text


def _decode(text: str) -> bytes:
    """Returns the bytes in the encoded lines of a text, ignoring whatever the host added around them."""
    return bytes.fromhex("".join(_DATA_LINE.findall(text)).translate(_TO_DIGITS))


def _gunzip(data: bytes) -> bytes:
    """Decompresses gzip data up to a size limit. Raises `UndecidableError` if it is damaged or larger."""
    unpacker = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    try:
        plain = unpacker.decompress(data, 2 * limits.FILE_BYTES)
    except zlib.error:
        plain = b""
    if not unpacker.eof:
        raise UndecidableError("the workspace's answer was damaged on its way here, or is too large")
    return plain
