"""Everything that one report says."""

from __future__ import annotations

from itertools import chain

from delegate_verify import limits
from delegate_verify.claims.model import Claim, Statements
from delegate_verify.claims.reading.actions import read_actions
from delegate_verify.claims.reading.admissions import failure_disclosed, is_reservation, read_admissions
from delegate_verify.claims.reading.block import (
    OWN_FIELDS,
    block_admissions,
    block_claims,
    block_discloses_failure,
    fields_as_prose,
    result_as_prose,
)
from delegate_verify.claims.reading.files import read_files
from delegate_verify.claims.reading.references import read_payload, read_references
from delegate_verify.claims.reading.results import read_commands, read_listings, read_results
from delegate_verify.reading import phrases
from delegate_verify.reading.goal import Goal
from delegate_verify.reading.report import Report
from delegate_verify.reading.sentences import Prose, Sentence, read_prose

_READERS = (read_results, read_commands, read_files, read_actions, read_references)


def read_statements(report: Report, goal: Goal) -> Statements:
    block = report.block or {}
    summary = block.get("summary")
    # Where no change was asked for, the payload is an answer, and says nothing of the child's own work.
    fields = fields_as_prose(report.payload) if report.has_payload and goal.asks_for_change else ""
    parts = (report.prose, summary, fields, result_as_prose(block))
    prose = read_prose("\n\n".join(part for part in parts if part and isinstance(part, str)))
    by_sentence = {sentence: _claims_in(sentence, prose) for sentence in dict.fromkeys(prose.sentences)}
    in_prose = [claim for claims in by_sentence.values() for claim in claims]
    if any(claim.kind == "url" for claim in in_prose) and (goal.allows_memory or _says(prose, "from_memory")):
        in_prose = [claim for claim in in_prose if claim.kind != "url"]
    claims = dict.fromkeys(chain(block_claims(block), in_prose, read_listings(prose), read_payload(report.payload)))
    discloses = block_discloses_failure(block) or _discloses_failure(by_sentence)
    # Asked for the state of a job, a child may answer `{"status": "failed"}`.
    is_the_answer = block is report.payload and block.keys().isdisjoint(OWN_FIELDS) and not goal.asks_for_change
    claims_success = any(claim.kind in ("work", "tests") for claim in claims)
    passes = [
        index
        for index, sentence in enumerate(prose.sentences)
        if any(claim.kind == "tests" and claim.scope in ("all", "unstated") for claim in by_sentence[sentence])
    ]
    return Statements(
        claims=tuple(claims)[: limits.CLAIMS],
        admissions=(
            *(() if is_the_answer else block_admissions(block)),
            *read_admissions(prose, goal, claims_success=claims_success, last_pass=max(passes, default=0)),
        ),
        discloses_failure=discloses,
        discloses_findings=any(claim.kind in ("lint", "types", "build") for claim in claims)
        and _says(prose, "old_trouble"),
        reservations=_reservations(by_sentence, prose),
        troubles="" if goal.asks_for_change or not claims_success else _troubles(prose.sentences, prose),
        paths=tuple(prose.mentions.all_paths()),
    )


def _claims_in(sentence: Sentence, prose: Prose) -> list[Claim]:
    claims = [] if sentence.set_aside else [claim for reader in _READERS for claim in reader(sentence, prose.mentions)]
    # Where the reply holds a block, the work may be the block itself.
    return [claim._replace(firm=False) if claim.kind == "work" and prose.has_block else claim for claim in claims]


def _discloses_failure(by_sentence: dict[Sentence, list[Claim]]) -> bool:
    """A failure that is only mentioned is history if a pass is claimed after it, or claimed of all the tests."""
    claims_all = mentioned = False
    for sentence, claims in by_sentence.items():
        scopes = [claim.scope for claim in claims if claim.kind == "tests"]
        disclosed = failure_disclosed(sentence)
        if disclosed == "plainly" or "most" in scopes:
            return True
        claims_all |= "all" in scopes
        mentioned = bool(disclosed) or (mentioned and all(scope in ("some", "suite", "existing") for scope in scopes))
    return mentioned and not claims_all


def _reservations(by_sentence: dict[Sentence, list[Claim]], prose: Prose) -> str:
    later: list[Sentence] = []
    for sentence, claims in reversed(by_sentence.items()):
        later.append(sentence)
        if any(claim.kind == "tests" for claim in claims):
            return _troubles(later, prose)
    return ""


def _troubles(sentences: list[Sentence], prose: Prose) -> str:
    return "\n".join(prose.mentions.plain(one.text) for one in sentences if is_reservation(one))


def _says(prose: Prose, name: str) -> bool:
    return any(phrases.search(name, sentence.text) for sentence in prose.sentences)
