"""Has files copied for undo around each call that could write, for this delegation and those it is nested in."""

from __future__ import annotations

from collections.abc import Iterator

from delegate_verify.changes.call_log import call_key
from delegate_verify.changes.site import SiteSetup
from delegate_verify.changes.undo.keeper import Keeper
from delegate_verify.changes.undo.records import Records
from delegate_verify.changes.undo.store import Store
from delegate_verify.contract.settings import Settings
from delegate_verify.events import Event
from delegate_verify.facts.record import starts_a_child
from delegate_verify.facts.verbs import tool_effect
from delegate_verify.shell import may_write
from delegate_verify.support import paths


class Copies:
    """The copies for undo of one delegation. `outer` has those of the delegation that it is nested in."""

    def __init__(self, delegation_id: str, settings: Settings, outer: Copies | None) -> None:
        self._id, self._settings, self._outer = delegation_id, settings, outer
        self._keeper: Keeper | None = None
        self._local_cwd = ""

    def arrive(self, setup: SiteSetup) -> None:
        """Starts to keep copies of files for undo, if the workspace is on this machine and `undo_days` is not 0."""
        if not setup.workspace.is_local or setup.baseline is None:
            return
        self._local_cwd = setup.workspace.cwd
        if self._settings.undo_days:
            self._keeper = Keeper(self._id, self._settings.undo_days, setup, setup.baseline)

    def before(self, call: Event) -> None:
        """Has the files that a call may change copied for undo, before it runs."""
        for keeper, placed in self._concerned(call):
            keeper.before(placed)

    def after(self, call: Event) -> None:
        """Tells each keeper of undo copies that a call which may have changed files has ended."""
        for keeper, placed in self._concerned(call):
            keeper.after(placed)

    def seal(self) -> None:
        """Records what the child changed, for a later undo, and removes the copies that have expired."""
        if self._keeper:
            self._keeper.seal()
        Records(Store()).prune()

    def _concerned(self, call: Event) -> Iterator[tuple[Keeper, Event]]:
        """Yields the undo keepers of this and each outer delegation, each with the call, if it could write a file."""
        if not self._local_cwd or not self._could_write(call):
            return
        if self._keeper:
            yield self._keeper, call
        outer = self._outer
        while outer:
            if outer._keeper:
                # Two children may give their calls the same id.
                fields = {"cwd": paths.join(self._local_cwd, call.cwd), "id": f"{self._id} {call_key(call)}"}
                yield outer._keeper, call.model_copy(update=fields)
            outer = outer._outer

    def _could_write(self, call: Event) -> bool:
        """False for a call that is known to leave every file as it is, so that nothing need be copied for undo."""
        if call.kind == "command":
            return may_write(call.command)
        if call.kind in ("read", "write"):
            return call.kind == "write"
        return not starts_a_child(call) and tool_effect(call, self._settings.tools)[0] not in (None, "reads")
