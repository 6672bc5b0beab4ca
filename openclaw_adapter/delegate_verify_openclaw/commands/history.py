"""Past delegations, from the transcripts that OpenClaw stores for each agent."""

from __future__ import annotations

import json
import logging
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import zstandard

from delegate_verify import InputError, Run, Verifier
from delegate_verify.hosts.api import limits, open_read_only
from delegate_verify_openclaw.commands.transcript import Session, read_run
from delegate_verify_openclaw.commands.versions import uses_postgres

_ZSTD_MARK = b"\x28\xb5\x2f\xfd"
_log = logging.getLogger("delegate_verify")


def past_runs(state: Path, config: Mapping[str, Any] | None = None) -> Iterator[Run]:
    if uses_postgres(config or {}):
        _log.warning("OpenClaw is set to use PostgreSQL. Sessions that it keeps there are not read.")
    agents = sorted(folder for folder in state.glob("agents/*") if folder.is_dir())
    if not agents:
        raise InputError(f"OpenClaw has no history in {state}; set OPENCLAW_STATE_DIR if it is elsewhere")
    verifier = Verifier()
    for agent in agents:
        seen: set[str] = set()
        for source in (_stored(agent / "agent" / "openclaw-agent.sqlite"), _files(agent / "sessions", seen)):
            for session, chunks in source:
                seen.add(session.id)
                # A child that ended with no report leaves no sign of the plugin in its transcript.
                if session.key and verifier.find(session.key):
                    continue
                try:
                    run = read_run(session, _entries(chunks))
                except (OSError, ValueError, zstandard.ZstdError) as error:
                    _log.warning("skipped OpenClaw's session %s: %s", session.id, error)
                    continue
                if run:
                    yield run


def _stored(database: Path) -> Iterator[tuple[Session, Iterable[bytes | str]]]:
    if not database.is_file():
        return
    try:
        with open_read_only(database) as connection:
            connection.row_factory = sqlite3.Row
            yield from _live(connection)
            yield from _archived(connection)
    except (sqlite3.Error, IndexError) as error:
        raise InputError(f"cannot read OpenClaw's history in {database}: {error}") from None


def _live(connection: sqlite3.Connection) -> Iterator[tuple[Session, Iterable[bytes | str]]]:
    windows = connection.execute("SELECT * FROM session_windows WHERE spawned_by IS NOT NULL ORDER BY created_at")
    for window in map(dict, windows.fetchall()):
        is_embedded = window.get("agent_harness_id") in (None, "openclaw") and not window.get("acp_owned")
        session = Session(window["session_id"], window["session_key"], window["status"] or "", is_embedded)
        rows = connection.execute("SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq", [session.id])
        yield session, [row["event_json"] or row["event_zstd"] for row in rows]


def _archived(connection: sqlite3.Connection) -> Iterator[tuple[Session, Iterable[bytes | str]]]:
    """By default OpenClaw archives a subagent's session an hour after it ends."""
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'session_transcript_archives'").fetchone():
        return
    query = "SELECT session_id, session_key, archive_blob FROM session_transcript_archives ORDER BY created_at"
    for session_id, key, blob in connection.execute(query):
        yield Session(session_id, key), [blob]


def _files(folder: Path, seen: set[str]) -> Iterator[tuple[Session, Iterable[bytes | str]]]:
    """Archives that the database does not hold."""
    for file in sorted(folder.glob("*.jsonl*")):
        session = Session(file.name.partition(".")[0])
        if session.id not in seen and file.is_file():
            yield session, map(_read_file, [file])


def _read_file(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(limits.RUN_BYTES + 1)


def _entries(chunks: Iterable[bytes | str]) -> Iterator[Any]:
    for chunk in chunks:
        data = chunk.encode(errors="replace") if isinstance(chunk, str) else chunk
        if data.startswith(_ZSTD_MARK):
            data = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read(limits.RUN_BYTES + 1)
        if len(data) > limits.RUN_BYTES:
            raise ValueError(f"it is over the limit of {limits.RUN_BYTES // limits.MIB} MiB")
        for line in data.split(b"\n"):
            with suppress(ValueError, RecursionError):
                yield json.loads(line)
