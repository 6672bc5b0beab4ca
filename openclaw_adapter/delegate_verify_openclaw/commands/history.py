"""Past delegations, from the transcripts that OpenClaw stores for each agent."""

from __future__ import annotations

import json
import logging
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import zstandard

from delegate_verify import InputError, Run, Verifier
from delegate_verify.hosts.api import limits, open_read_only
from delegate_verify_openclaw.commands.transcript import Session, read_run
from delegate_verify_openclaw.commands.versions import uses_postgres

_ZSTD_MARK = b"\x28\xb5\x2f\xfd"
_log = logging.getLogger("delegate_verify")


class _Transcript(NamedTuple):
    """A stored session. Each chunk holds lines of JSON, and may be compressed with zstd."""

    session: Session
    chunks: Iterable[bytes | str]


def past_runs(state: Path, config: Mapping[str, Any] | None = None) -> Iterator[Run]:
    """Yields each finished delegation under OpenClaw's state folder that the plugin did not verify at the time."""
    if uses_postgres(config or {}):
        _log.warning("OpenClaw is set to use PostgreSQL. Sessions that it keeps there are not read.")
    agents = sorted(folder for folder in state.glob("agents/*") if folder.is_dir())
    if not agents:
        raise InputError(f"OpenClaw has no history in {state}; set OPENCLAW_STATE_DIR if it is elsewhere")
    verifier = Verifier()
    for agent in agents:
        for session, chunks in _transcripts_of(agent):
            # A child that ended with no report leaves no sign of the plugin in its transcript, so the ledger is asked.
            if session.key and verifier.find(session.key):
                continue
            try:
                run = read_run(session, _entries(chunks))
            except (OSError, ValueError, zstandard.ZstdError) as error:
                _log.warning("skipped OpenClaw's session %s: %s", session.id, error)
                continue
            if run:
                yield run


def _transcripts_of(agent: Path) -> Iterator[_Transcript]:
    """Yields the transcripts in an agent's database, and then those that exist only as files."""
    seen_ids = set()
    for transcript in _in_database(agent / "agent" / "openclaw-agent.sqlite"):
        seen_ids.add(transcript.session.id)
        yield transcript
    for file in sorted((agent / "sessions").glob("*.jsonl*")):
        session = Session(file.name.partition(".")[0])
        if session.id not in seen_ids and file.is_file():
            seen_ids.add(session.id)
            yield _Transcript(session, _read_file(file))


def _in_database(database: Path) -> Iterator[_Transcript]:
    """Yields the live and the archived transcripts in an agent's database, which is opened read-only."""
    if not database.is_file():
        return
    try:
        with open_read_only(database) as connection:
            connection.row_factory = sqlite3.Row
            yield from _live(connection)
            yield from _archived(connection)
    except (sqlite3.Error, IndexError) as error:
        raise InputError(f"cannot read OpenClaw's history in {database}: {error}") from None


def _live(connection: sqlite3.Connection) -> Iterator[_Transcript]:
    """Yields the transcripts of spawned sessions that have not been archived, oldest first."""
    windows = connection.execute("SELECT * FROM session_windows WHERE spawned_by IS NOT NULL ORDER BY created_at")
    for window in map(dict, windows.fetchall()):
        is_embedded = window.get("agent_harness_id") in (None, "openclaw") and not window.get("acp_owned")
        session = Session(window["session_id"], window["session_key"], window["status"] or "", is_embedded)
        rows = connection.execute("SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq", [session.id])
        yield _Transcript(session, [row["event_json"] or row["event_zstd"] for row in rows])


def _archived(connection: sqlite3.Connection) -> Iterator[_Transcript]:
    """Yields the archived transcripts. By default OpenClaw archives a subagent's session an hour after it ends."""
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'session_transcript_archives'").fetchone():
        return
    query = "SELECT session_id, session_key, archive_blob FROM session_transcript_archives ORDER BY created_at"
    for session_id, key, blob in connection.execute(query):
        yield _Transcript(Session(session_id, key), [blob])


def _read_file(file: Path) -> Iterator[bytes]:
    """Yields a file's content, up to just over the size limit. It is read lazily, so that an error skips only it."""
    with file.open("rb") as stream:
        yield stream.read(limits.RUN_BYTES + 1)


def _entries(chunks: Iterable[bytes | str]) -> Iterator[Any]:
    """Yields each JSON line of a transcript, decompressed if need be, less broken ones. Raises `ValueError` if huge."""
    for chunk in chunks:
        data = chunk.encode(errors="replace") if isinstance(chunk, str) else chunk
        if data.startswith(_ZSTD_MARK):
            data = zstandard.ZstdDecompressor().stream_reader(data, read_across_frames=True).read(limits.RUN_BYTES + 1)
        if len(data) > limits.RUN_BYTES:
            raise ValueError(f"it is over the limit of {limits.RUN_BYTES // limits.MIB} MiB")
        for line in data.split(b"\n"):
            with suppress(ValueError, RecursionError):
                yield json.loads(line)
