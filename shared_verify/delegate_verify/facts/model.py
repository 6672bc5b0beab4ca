"""The facts of one delegation."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from delegate_verify.facts.actions import Action
from delegate_verify.facts.calls import ClassifiedCall
from delegate_verify.facts.deliverables import Deliverable
from delegate_verify.facts.history import History
from delegate_verify.facts.places import NamedFile
from delegate_verify.facts.record import Record
from delegate_verify.facts.repository import Repository
from delegate_verify.facts.revisions import Revision
from delegate_verify.facts.seen import Seen
from delegate_verify.facts.steps import Moment, Step
from delegate_verify.facts.web import Web


@dataclass(frozen=True, kw_only=True)
class Facts(Record):
    """All that is known of what a child did. The workspace was read beforehand, so using these runs nothing."""

    calls: list[ClassifiedCall]
    """The look-ups, actions and unknown calls that reach beyond the workspace."""
    actions: list[Action]
    may_have_acted: bool
    """True if any call that worked is not known to be a look-up or plain work on files."""
    did_nothing: bool
    """True if it is certain that the child left everything as it was, here and elsewhere."""
    deliverables: list[Deliverable]
    """The files that the child left changed."""
    named_files: Mapping[str, NamedFile]
    """The state of each file that the task or the report names, by the path as it was written."""
    test_revisions: list[Revision]
    history: History
    own_checks: list[Moment]
    """The moments at which the child ran something that may have been a check, other than a known runner."""
    failed_check: Step | None
    """A check such as `make check` that failed as the last thing that the child did."""
    seen: Seen
    web: Web
    repository: Repository
    siblings_were_editing: bool
    """True if other children edited the workspace meanwhile, so that a failing test may not be this child's fault."""

    @property
    def lookups(self) -> list[ClassifiedCall]:
        """The calls that only read something beyond the workspace, such as a web page or a mailbox."""
        return [call for call in self.calls if call.effect == "reads"]
