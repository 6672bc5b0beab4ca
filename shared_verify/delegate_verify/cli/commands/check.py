"""`check`: the envelope for one recorded run."""

from __future__ import annotations

from argparse import Namespace
from itertools import islice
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

_EXIT_CODES = {"success": 0, "failure": 1, "partial": 3}


def run(options: Namespace) -> int:
    settings = settings_for(with_judge=options.judge)
    envelope = verify(_only_run(options.run), read_contract(options.contract), options.workspace, settings=settings)
    if options.json:
        terminal.print_json(envelope.to_dict())
    else:
        print_envelope(envelope)
    return _EXIT_CODES[envelope.status]


def read_contract(path: str | None) -> Contract | None:
    if path is None:
        return None
    data = read_bytes(Path(path).expanduser())
    if remark := encoding_remark(data, path):
        terminal.note(f"{remark}.")
    return load_contract(decode(data), path, Contract)


def _only_run(source: str) -> Run:
    runs = []
    for _, record in islice(read_runs(source), 2):
        if isinstance(record, InputError):
            raise record
        runs.append(record)
    if len(runs) != 1:
        found = "more than one run; `delegate-verify audit` judges many" if runs else "no run"
        raise InputError(f"{source_name(source)} holds {found}")
    return runs[0]
