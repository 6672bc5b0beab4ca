"""Background work whose process died. Hermes then delivers only its id, so its children's sessions are kept on disk."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from delegate_verify import Verifier

_LOST = "Hermes ended while the subagent worked"


class Dispatch(NamedTuple):
    parent: str
    sessions: Sequence[str]
    """The children's, in the order of their tasks."""


def keep(unit: str, dispatch: Dispatch) -> None:
    from delegate_verify.hosts.api import write_private

    with suppress(OSError):
        write_private(_path(unit), json.dumps(dispatch))


def take(unit: str) -> Dispatch | None:
    """Returns what was kept of this background result, and drops it."""
    path = _path(unit)
    with suppress(OSError, ValueError, TypeError):
        dispatch = Dispatch(*json.loads(path.read_bytes()))
        path.unlink()
        return dispatch
    return None


def judge(verifier: Verifier, parent: str, session: str, key: str) -> None:
    """Files under `key` the verdict on a child of which only the stored calls are left."""
    delegation = verifier.begin("", parent=parent)
    delegation.attach(None, session=session, complete=False)
    delegation.link(key)
    delegation.finish("", "interrupted", detail=_LOST)


def _path(unit: str) -> Path:
    from delegate_verify.hosts.api import RECORDED, home_folder, id_for

    # Among the reports with no row in the ledger, where one that is never claimed expires.
    return home_folder() / "reports" / RECORDED / f"{id_for(unit)}.md"
