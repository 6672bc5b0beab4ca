"""Exact bytes from a shell whose output is meant for a model, and so is cut, redacted and decorated on the way."""

from __future__ import annotations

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
_DATA_LINE = re.compile(r"~((?:[g-v]{2}){1,64})~")
_RULER_BYTES = 64_000
_LEAST_PAGE_BYTES = 64


def new_name() -> str:
    return "dv" + secrets.token_hex(6).translate(str.maketrans(_DIGITS, _LETTERS))


def temp_path(name: str) -> str:
    """As a shell word."""
    return f'"${{TMPDIR:-/tmp}}/{name}"'


class Channel:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._page = _LEAST_PAGE_BYTES

    def greet(self, script: str) -> bytes:
        """Runs a script with a short output, and in the same trip learns how much output gets through at once."""
        name = new_name()
        # The backend may keep either end of a long output, so the answer stands at both.
        answer = f"printf '%s<\\n' {name}; printf %s \"$answer\" | encode; printf '%s>\\n' {name}"
        ruler = f"head -c {_RULER_BYTES} /dev/zero | encode"
        text = self._send([f"answer=$({script})", answer, ruler, answer], limits.REMOTE_SECONDS)
        self._page = max(_LEAST_PAGE_BYTES, len(_decode(text)) * 9 // 10)
        for section in text.split(f"{name}<")[1:]:
            data, closed, _ = section.partition(f"{name}>")
            if closed and (greeting := _decode(data)):
                return greeting
        raise UndecidableError(f"the workspace's shell did not answer: {shorten(text)}")

    def ask(self, script: str, timeout: float = limits.REMOTE_SECONDS) -> bytes:
        """The output of a script, which runs once and may keep files in the folder `$d`. It must exit 0."""
        name = new_name()
        steps = [
            f'd={temp_path(name)}; mkdir -m 700 "$d" || exit',
            f'(\n{script}\n) </dev/null >"$d/plain" 2>"$d/said"; status=$?',
            '[ $status = 0 ] || cat "$d/said" >"$d/plain"',
            'form=z; gzip <"$d/plain" >"$d/answer" 2>/dev/null || { form=p; mv "$d/plain" "$d/answer"; }',
            'size=$(($(wc -c <"$d/answer")))',
            f"printf '%s=%s,%s,%s.\\n' {name} $status $form $size",
            self._print_page(0),
            f"[ $size -gt {self._page} ] && [ $size -le {limits.REMOTE_TRANSFER_BYTES} ] || {_CLEAN_UP}",
        ]
        text = self._send(steps, timeout)
        header = re.search(rf"{name}=(\d+),([zp]),(\d+)\.", text)
        if not header:
            raise UndecidableError(f"the workspace's shell did not answer: {shorten(text)}")
        data = self._collect(name, _decode(text[header.end() :]), int(header[3]))
        data = _unpack(data) if header[2] == "z" else data
        if header[1] != "0":
            raise UndecidableError(shorten(data.decode("utf-8", "replace")) or "the workspace's shell failed")
        return data

    def _collect(self, name: str, first_page: bytes, size: int) -> bytes:
        if size > limits.REMOTE_TRANSFER_BYTES:
            most = limits.REMOTE_TRANSFER_BYTES // limits.MIB
            raise UndecidableError(f"over the limit of {most} MiB, compressed, for one answer from a remote workspace")
        pages = [first_page]
        for number in range(1, -(-size // self._page)):
            is_last = (number + 1) * self._page >= size
            steps = [f"d={temp_path(name)}", self._print_page(number), _CLEAN_UP if is_last else ":"]
            pages.append(_decode(self._send(steps, limits.REMOTE_SECONDS)))
        data = b"".join(pages)
        if len(data) != size:
            raise UndecidableError("the workspace's answer was damaged on its way here")
        return data

    def _print_page(self, number: int) -> str:
        return f'tail -c +{number * self._page + 1} "$d/answer" 2>/dev/null | head -c {self._page} | encode'

    def _send(self, steps: list[str], timeout: float) -> str:
        # The subshell leaves a persistent shell's directory and variables as they were.
        code, text = self._shell("\n".join(["(", _ENCODE, *steps, ")"]), timeout)
        if code is None:
            raise UndecidableError(f"the workspace did not answer within {timeout:g} s")
        return text


_CLEAN_UP = '{ rm -f "$d"/*; rmdir "$d"; }'


def _decode(text: str) -> bytes:
    return bytes.fromhex("".join(_DATA_LINE.findall(text)).translate(_TO_DIGITS))


def _unpack(data: bytes) -> bytes:
    unpacker = zlib.decompressobj(wbits=zlib.MAX_WBITS | 16)
    try:
        plain = unpacker.decompress(data, 2 * limits.FILE_BYTES)
    except zlib.error:
        plain = b""
    if not unpacker.eof:
        raise UndecidableError("the workspace's answer was damaged on its way here, or is too large")
    return plain
