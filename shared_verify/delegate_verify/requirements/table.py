"""Every requirement that needs no contract."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence

from delegate_verify.contract.intent import Intent
from delegate_verify.errors import UndecidableError
from delegate_verify.facts.record import Facts
from delegate_verify.outcome import Outcome
from delegate_verify.report.claims import Claim
from delegate_verify.requirements import actions, contents, files, git, reviews, sources, tests
from delegate_verify.requirements.reply import ReplyClaims

REQUIREMENTS = (
    tests.check_tests,
    actions.check_actions,
    actions.check_change,
    actions.check_run,
    sources.check_lookups,
    sources.check_service,
    files.check_named_files,
    files.check_presented_files,
    files.check_read_only,
    files.check_damage,
    contents.check_count,
    contents.check_sections,
    contents.check_items,
    contents.check_rename,
    git.check_git,
    reviews.check_reviewed_files,
)


def check_requirements(facts: Facts, intent: Intent, claims: Sequence[Claim]) -> list[Outcome]:
    """One that cannot be decided gives no outcome, and so confirms nothing."""
    outcomes, reply = list[Outcome](), ReplyClaims.of(claims)
    for requirement in REQUIREMENTS:
        with contextlib.suppress(UndecidableError):
            outcomes += requirement(facts, intent, reply)
    return outcomes
