"""Background work whose process died. Hermes then delivers only its id, so its children's sessions are kept on disk."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from delegate_verify.hosts import api

if TYPE_CHECKING:
    from delegate_verify import Verifier

_LOST = "Hermes ended while the subagent worked"


class Dispatch(NamedTuple):
    """The conversation that started some background work, and its children's sessions in the order of their tasks."""

    parent: str
    sessions: Sequence[str]


def keep(unit: str, dispatch: Dispatch) -> None:
    """Stores who works on this background result, so that a later process can judge them after a crash."""
    with suppress(OSError):
        api.write_private(_path(unit), json.dumps(dispatch))


def take(unit: str) -> Dispatch | None:
    """Returns what `keep` stored for this background result and deletes it, or None if there is nothing."""
    path = _path(unit)
    with suppress(OSError, ValueError, TypeError):
        dispatch = Dispatch(*json.loads(path.read_bytes()))
        path.unlink()
        return dispatch
    return None


def judge(verifier: Verifier, parent: str, session: str, key: str) -> None:
    """Stores under `key` an "interrupted" verdict on a child that a crash cut off, from the calls saved on disk."""
    delegation = verifier.begin("", parent=parent)
    delegation.attach(workspace=None, session=session, complete=False)
    delegation.link(key)
    delegation.finish("", "interrupted", detail=_LOST)


def _path(unit: str) -> Path:
    """Returns the file for a unit. It lies among the reports with no ledger row, where it expires if never taken."""
    return api.home_folder() / "reports" / api.RECORDED / f"{api.id_for(unit)}.md"
