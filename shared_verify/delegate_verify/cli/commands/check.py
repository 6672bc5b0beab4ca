"""`check`: the envelope for one recorded run."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

from delegate_verify.cli import terminal
from delegate_verify.cli.judging import settings_for
from delegate_verify.cli.runs import read_runs, source_name
from delegate_verify.cli.views import print_envelope
from delegate_verify.contract.load import load_contract
from delegate_verify.contract.model import Contract
from delegate_verify.errors import InputError
from delegate_verify.events import Run
from delegate_verify.lifecycle.recorded import verify
from delegate_verify.support.documents import decode, encoding_remark, read_bytes
from delegate_verify.support.text import counted, listed

_EXIT_CODES = {"success": 0, "failure": 1, "partial": 3}


def run(options: Namespace) -> int:
    """Judges one recorded run and prints its verdict. Returns 0 for success, 1 for failure and 3 for partial."""
    settings = settings_for(with_judge=options.judge)
    record = _only_run(options.run) if options.id is None else _run_with_id(options.run, options.id)
    envelope = verify(record, read_contract(options.contract), options.workspace, settings=settings)
    if options.json:
        terminal.print_json(envelope.to_dict())
    else:
        print_envelope(envelope)
    return _EXIT_CODES[envelope.status]


def read_contract(path: str | None) -> Contract | None:
    """Returns the contract in the file that `--contract` names, or None if the option was not given."""
    if path is None:
        return None
    data = read_bytes(Path(path).expanduser())
    if remark := encoding_remark(data, path):
        terminal.note(f"{remark}.")
    return load_contract(decode(data), path, Contract)


def _only_run(source: str) -> Run:
    """Returns the one run in a file, or a trajectory's top run. Raises `InputError` if there is none or several."""
    runs: list[Run] = []
    for place, record in read_runs(source):
        if isinstance(record, InputError):
            raise record
        if runs and not place.is_subagent:
            raise InputError(f"{source_name(source)} holds more than one run; `delegate-verify audit` judges many")
        runs.append(record)
    if not runs:
        raise InputError(f"{source_name(source)} holds no run")
    top, *subagents = runs
    if subagents:
        ids = [subagent.id for subagent in subagents]
        terminal.note(
            f"This judges the top run, without its {counted(len(ids), 'subagent')} ({listed(ids, 5)}). "
            "--id picks one, and `delegate-verify audit` judges all."
        )
    return top


def _run_with_id(source: str, name: str) -> Run:
    """Returns the run or subagent with this id. Raises `InputError`, with the file's ids, if there is none."""
    names = []
    for _, record in read_runs(source):
        if isinstance(record, InputError):
            terminal.note(f"delegate-verify: {record}")
        elif record.id == name:
            return record
        elif record.id:
            names.append(record.id)
    raise InputError(f"no run in {source_name(source)} has the id {name!r}. Its ids: {listed(names) or 'none'}")
