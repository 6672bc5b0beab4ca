"""What the judge rules on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from delegate_verify.changes.site import Site
from delegate_verify.contract.terms import Terms
from delegate_verify.facts.model import Facts
from delegate_verify.judge.messages import Message
from delegate_verify.leads.lead import Lead
from delegate_verify.report.message import Report


class Case(NamedTuple):
    terms: Terms
    facts: Facts
    report: Report
    leads: Sequence[Lead]
    sentences: Mapping[str, str]
    """Each sentence of the contract that only a reader can check, with its finding's code."""
    site: Site | None = None
    looks_asked_for: Sequence[str] = ()
    """What the child has already been sent back to show."""
    request: Sequence[Message] = ()
    """The user's own messages."""

    @property
    def told(self) -> str:
        """The task, the contract's sentences and the user's messages as one text, in which to find secrets."""
        task = self.terms.task
        return "\n".join([task.text, task.background, *self.sentences, *(message.text for message in self.request)])
