"""Everything that one report says."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from delegate_verify import limits
from delegate_verify.claims import phrases
from delegate_verify.claims.model import Claim, Statements
from delegate_verify.claims.reading.actions import read_actions
from delegate_verify.claims.reading.admissions import discloses_failure, read_admissions
from delegate_verify.claims.reading.block import block_admissions, block_claims, block_discloses_failure
from delegate_verify.claims.reading.files import read_files
from delegate_verify.claims.reading.references import read_payload, read_references
from delegate_verify.claims.reading.results import read_commands, read_results
from delegate_verify.claims.sentences import Prose, read_prose
from delegate_verify.evidence.report import Report

_READERS = (read_results, read_commands, read_files, read_actions, read_references)


def read_statements(report: Report, task_verbs: frozenset[str] = frozenset()) -> Statements:
    block = report.block or {}
    summary = block.get("summary")
    prose = read_prose(f"{report.prose}\n\n{summary}" if isinstance(summary, str) else report.prose)
    claims: dict[Claim, None] = {}
    for claim in chain(block_claims(block), _prose_claims(prose), read_payload(report.payload)):
        claims[claim] = None
        if len(claims) == limits.CLAIMS:
            break
    return Statements(
        claims=tuple(claims),
        admissions=(*block_admissions(block), *read_admissions(prose, task_verbs)),
        discloses_failure=block_discloses_failure(block) or discloses_failure(prose),
    )


def _prose_claims(prose: Prose) -> Iterator[Claim]:
    claims = [
        claim
        for sentence in dict.fromkeys(prose.sentences)
        if not sentence.set_aside
        for reader in _READERS
        for claim in reader(sentence, prose.mentions)
    ]
    from_memory = any(claim.kind == "url" for claim in claims) and any(
        phrases.search("from_memory", sentence.text) for sentence in prose.sentences
    )
    for claim in claims:
        if claim.kind == "work" and prose.has_block:
            # The work may be the block itself.
            yield replace(claim, firm=False)
        elif claim.kind != "url" or not from_memory:
            yield claim
