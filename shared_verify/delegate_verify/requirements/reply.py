"""The little of a report that bears on a requirement: the reply as a deliverable, and what it discloses."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from delegate_verify.report.claims import Claim, Disclosure, Presented, ReplyContents, Topic
from delegate_verify.support.filenames import same_file


class ReplyClaims(NamedTuple):
    answer: ReplyContents
    disclosures: tuple[Disclosure, ...]
    presented: tuple[str, ...]

    @classmethod
    def of(cls, claims: Sequence[Claim]) -> ReplyClaims:
        return cls(
            next((claim for claim in claims if isinstance(claim, ReplyContents)), ReplyContents()),
            tuple(claim for claim in claims if isinstance(claim, Disclosure)),
            tuple(claim.path for claim in claims if isinstance(claim, Presented)),
        )

    def discloses(self, topic: Topic, path: str = "") -> bool:
        """A disclosure that names files is about those alone."""
        about = (one.names for one in self.disclosures if one.topic == topic)
        return any(not (path and names) or any(same_file(name, path) for name in names) for names in about)
