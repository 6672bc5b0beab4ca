"""Collecting a local program's output within a size and a deadline."""

from __future__ import annotations

import contextlib
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Sequence
from typing import IO

from delegate_verify.workspace.base import Completed

_POLL_SECONDS = 0.05


class _Output:
    """Keeps both ends of a stream, since a runner prints its summary last."""

    def __init__(self, limit: int) -> None:
        self._half = limit // 2
        self._head, self._tail = bytearray(), bytearray()
        self.cut = False

    def add(self, chunk: bytes) -> None:
        room = self._half - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        if len(self._tail) > self._half:
            del self._tail[: len(self._tail) - self._half]
            self.cut = True

    def value(self) -> bytes:
        return bytes(self._head + (b"\n[... output cut ...]\n" if self.cut else b"") + self._tail)


def collect(processes: Sequence[subprocess.Popen[bytes]], timeout: float, output_limit: int) -> list[Completed]:
    """Each process must lead its own session and have both outputs piped."""
    deadline = time.monotonic() + timeout
    outputs = {pipe: _Output(output_limit) for one in processes for pipe in (one.stdout, one.stderr) if pipe}
    try:
        _drain(outputs, processes, deadline)
        codes = [_wait(process, deadline) for process in processes]
    finally:
        for process in processes:
            _end_tree(process)
        for pipe in outputs:
            pipe.close()
    results = []
    for process, code in zip(processes, codes, strict=True):
        stdout, stderr = (outputs[pipe] for pipe in (process.stdout, process.stderr) if pipe)
        results.append(Completed(code, stdout.value(), stderr.value(), stdout.cut or stderr.cut))
    return results


def _drain(outputs: dict[IO[bytes], _Output], processes: Sequence[subprocess.Popen[bytes]], deadline: float) -> None:
    with selectors.DefaultSelector() as selector:
        for pipe, output in outputs.items():
            selector.register(pipe, selectors.EVENT_READ, output)
        while selector.get_map() and time.monotonic() < deadline:
            for key, _ in selector.select(_POLL_SECONDS):
                if chunk := os.read(key.fd, 1 << 16):
                    key.data.add(chunk)
                else:
                    selector.unregister(key.fileobj)
            # Something that the program left running can hold the pipes open for ever.
            if all(process.poll() is not None for process in processes):
                deadline = min(deadline, time.monotonic() + 4 * _POLL_SECONDS)


def _wait(process: subprocess.Popen[bytes], deadline: float) -> int | None:
    # Popen.wait's first sleep is longer than most of these programs take to exit.
    pause = 0.00005
    while process.poll() is None and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 2, _POLL_SECONDS)
    return process.poll()


def _end_tree(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        import psutil

        # A descendant may have left the process group.
        with contextlib.suppress(psutil.Error):
            for descendant in psutil.Process(process.pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    descendant.kill()
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
