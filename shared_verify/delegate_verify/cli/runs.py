"""Reads recorded runs and ATIF trajectories, one at a time, from a file, a folder or standard input."""

from __future__ import annotations

import io
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from delegate_verify import limits
from delegate_verify.atif.family import Family
from delegate_verify.atif.model import is_trajectory
from delegate_verify.cli import terminal
from delegate_verify.cli.run_scanner import FORMATS, RunScanner
from delegate_verify.errors import InputError
from delegate_verify.events import Run
from delegate_verify.lifecycle.recorded import read_run
from delegate_verify.support.documents import encoding_of, encoding_remark
from delegate_verify.support.text import counted

# A key that only a trajectory or a recorded run has.
_IS_A_RECORD = re.compile(rb'"schema_version"\s*:\s*"ATIF|"final_message"\s*:')
# A trajectory's reference to another file: "trajectory_path": "subagent.json".
_REFERENCE = re.compile(rb'"(?:trajectory_path|continued_trajectory_ref)"\s*:\s*"([^"]*)"')


class RunStart(NamedTuple):
    """The line on which a run's JSON starts, and whether the run is a subagent's within a trajectory."""

    line: int
    is_subagent: bool = False


def source_name(source: str) -> str:
    """Returns how a message names the file that runs are read from, where "-" is standard input."""
    return "standard input" if source == "-" else source


def read_runs(source: str, opened: set[Path] | None = None) -> Iterator[tuple[RunStart, Run | InputError]]:
    """Yields each run of a file, or what is wrong with it, with where it starts. The `source` "-" is standard input.

    A trajectory gives its top run and then its subagents' runs. Every file that is read is added to `opened`.
    """
    if opened is None:
        opened = set()
    with io.BufferedReader(io.FileIO(_open_descriptor(source)), limits.RUN_BYTES) as file:
        folder = None
        if source != "-":
            path = Path(source).expanduser().resolve()
            opened.add(path)
            folder = path.parent
        start = file.peek(limits.RUN_BYTES)
        if remark := encoding_remark(start, source_name(source)):
            terminal.note(f"{remark}.")
        for line, value in RunScanner(io.TextIOWrapper(file, encoding_of(start), "replace")).objects():
            where = f"{source_name(source)}, line {line}"
            try:
                for number, run in enumerate(_runs_in(value, folder, opened, where)):
                    yield RunStart(line, is_subagent=number > 0), run
            except InputError as error:
                yield RunStart(line), InputError(f"{where}: {error}")


def read_folder(folder: str) -> Iterator[Run | InputError]:
    """Yields the runs in all JSON files beneath a folder. A run with no id is named after its file and line."""
    found = sorted(path for path in Path(folder).expanduser().rglob("*.json*") if path.suffix in (".json", ".jsonl"))
    files = []
    referred_to = set()
    for path in filter(Path.is_file, found):
        try:
            with path.open("rb") as file:
                # Without its zero bytes, UTF-16 matches too.
                start = file.read(limits.RUN_BYTES).replace(b"\0", b"")
        except OSError as error:
            yield InputError(f"cannot read {path}: {error.strerror}")
            continue
        if _IS_A_RECORD.search(start):
            files.append(path)
            referred_to |= {os.path.normpath(path.parent / os.fsdecode(name)) for name in _REFERENCE.findall(start)}
    if skipped := len(found) - len(files):
        terminal.note(f"Passed over {counted(skipped, 'other file')} in {folder}. {FORMATS}.")
    # A subagent or a continuation is read with the trajectory that refers to it, so such files go last.
    files.sort(key=lambda path: os.path.normpath(path) in referred_to)
    opened: set[Path] = set()
    for path in files:
        if path.resolve() in opened:
            continue
        for place, record in read_runs(str(path), opened):
            yield with_default_id(record, f"{path}, line {place.line}")


def with_default_id(record: Run | InputError, name: str) -> Run | InputError:
    """Returns a run with `name` as its id if it has none. An error is returned as it is."""
    if isinstance(record, InputError) or record.id:
        return record
    return record.model_copy(update={"id": name})


def _runs_in(value: dict[str, Any] | InputError, folder: Path | None, opened: set[Path], where: str) -> Iterator[Run]:
    """Yields the recorded run that a JSON object is, or the runs of a trajectory. Raises `InputError` for any other.

    A trajectory's references start from `folder`, and `where` names its place in warnings.
    """
    if isinstance(value, InputError):
        raise value
    if "final_message" in value:
        yield read_run(value)
    elif is_trajectory(value):
        family = Family(opened, warn=lambda remark: terminal.note(f"{where}: {remark}."))
        yield from family.runs(value, folder, where)
    else:
        raise InputError(f"the format is unknown. {FORMATS}")


def _open_descriptor(source: str) -> int:
    """Opens a file, a named pipe or standard input ("-") for reading. Raises `InputError` for a folder or a device."""
    if source == "-":
        return os.dup(0)
    try:
        # Without O_NONBLOCK, opening a named pipe waits for a writer.
        descriptor = os.open(os.path.expanduser(source), os.O_RDONLY | os.O_NONBLOCK)
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror}") from None
    mode = os.fstat(descriptor).st_mode
    if not stat.S_ISREG(mode) and not stat.S_ISFIFO(mode):
        os.close(descriptor)
        kind = "a directory" if stat.S_ISDIR(mode) else "a device"
        raise InputError(f"{source} is {kind}, not a file of runs")
    os.set_blocking(descriptor, True)
    return descriptor
