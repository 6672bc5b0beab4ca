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
    """Collects a stream up to a limit. It keeps both ends, since a test runner prints its summary last."""

    def __init__(self, limit: int) -> None:
        self._half = limit // 2
        self._head, self._tail = bytearray(), bytearray()
        self.cut = False

    def add(self, chunk: bytes) -> None:
        """Appends a chunk. Once the head is full, only the newest bytes stay in the tail."""
        room = self._half - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        if len(self._tail) > self._half:
            del self._tail[: len(self._tail) - self._half]
            self.cut = True

    def value(self) -> bytes:
        """Returns the collected output, with a marker where its middle was dropped."""
        return bytes(self._head + (b"\n[... output cut ...]\n" if self.cut else b"") + self._tail)


def collect(processes: Sequence[subprocess.Popen[bytes]], timeout: float, output_limit: int) -> list[Completed]:
    """Waits for the processes and returns their results. Kills whatever is still running at the end.

    Each process must lead its own session and have both outputs piped.
    """
    deadline = time.monotonic() + timeout
    outputs = {pipe: _Output(output_limit) for process in processes for pipe in _pipes(process)}
    try:
        _drain(outputs, processes, deadline)
        codes = [_wait(process, deadline) for process in processes]
    finally:
        for process in processes:
            _kill_with_descendants(process)
        for pipe in outputs:
            pipe.close()
    results = []
    for process, code in zip(processes, codes, strict=True):
        stdout, stderr = (outputs[pipe] for pipe in _pipes(process))
        results.append(Completed(code, stdout.value(), stderr.value(), stdout.cut or stderr.cut))
    return results


def _pipes(process: subprocess.Popen[bytes]) -> list[IO[bytes]]:
    return [pipe for pipe in (process.stdout, process.stderr) if pipe]


def _drain(outputs: dict[IO[bytes], _Output], processes: Sequence[subprocess.Popen[bytes]], deadline: float) -> None:
    """Reads the pipes into their outputs until they close, the deadline passes or all the processes have exited."""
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
    """Returns the exit code, or None if the process is still running at the deadline."""
    try:
        return process.wait(max(0.0, deadline - time.monotonic()))
    except subprocess.TimeoutExpired:
        return None


def _kill_with_descendants(process: subprocess.Popen[bytes]) -> None:
    """Kills a process, its process group and everything that it started, and waits for it to exit."""
    if process.poll() is None:
        import psutil  # Slow to load, and needed only after a timeout.

        # A descendant may have left the process group.
        with contextlib.suppress(psutil.Error):
            for descendant in psutil.Process(process.pid).children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    descendant.kill()
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
