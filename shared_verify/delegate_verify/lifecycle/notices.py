"""Writes the user's lines in the chat. Each says what happened, what that means and what to do, in that order."""

from __future__ import annotations

from collections.abc import Sequence

from delegate_verify import limits
from delegate_verify.contract.draft import Rule
from delegate_verify.envelope.confirmation import casts_doubt
from delegate_verify.envelope.escalation import is_harm
from delegate_verify.envelope.receipts import describe_work, unknown_actions
from delegate_verify.envelope.withholding import without_quotes
from delegate_verify.facts.model import Facts
from delegate_verify.ledger.entry import Entry
from delegate_verify.lifecycle.advice import advise
from delegate_verify.outcome import Outcome, Verdict, most_telling_first, problems_among
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import counted, shorten, visible, well_formed

_MOST_REASONS = 3
_REASON_CHARS = 240
_TASK_CHARS = 60


def shortfall_line(entry: Entry) -> str:
    """Returns the line for a delegation that was no success, or "" if its lines about harm say it all."""
    problems = most_telling_first(problems_among(_outcomes_to_tell(entry)))
    if not problems:
        # After a fault of ours there are no findings, and the envelope says what went wrong.
        reasons = [f"{shorten(error, _REASON_CHARS).rstrip('.')}." for error in entry.envelope.errors]
    else:
        others = [problem for problem in problems if not is_harm(problem)]
        reasons = list(dict.fromkeys(problem.as_a_sentence(_REASON_CHARS) for problem in others))
    if not reasons:
        return ""
    if len(reasons) > _MOST_REASONS:
        rest = counted(len(reasons) - _MOST_REASONS, "more problem")
        reasons[_MOST_REASONS:] = [f"/verify show {entry.summary.id} lists {rest}."]
    meaning, advice = advise(entry)
    return _line(entry, entry.envelope.status, [*reasons, f"So the {_task_name(entry)} {meaning}.", advice])


def harm_lines(entry: Entry) -> dict[str, str]:
    """Returns a line for each thing done that cannot be taken back, by a key that is the same if it is found again."""
    lines = {}
    for harm in filter(is_harm, _outcomes_to_tell(entry)):
        meaning = f"That happened during the {_task_name(entry)}, and may need putting right."
        sentences = [harm.as_a_sentence(300), meaning, "Look at it yourself, and do not simply ask again."]
        lines[f"{entry.summary.id} {harm.reason}"] = _line(entry, "warning", sentences)
    return lines


def success_line(entry: Entry, facts: Facts, *, is_always_wanted: bool) -> str:
    """Returns the receipt for a success. Unless it is always wanted, only an unconfirmed outside action gets one."""
    outcomes, standing = _outcomes_to_tell(entry), entry.envelope.standing
    if not is_always_wanted:
        is_told_as_harm = any(map(is_harm, outcomes))
        if standing == "confirmed" or is_told_as_harm or not _is_about_an_outside_action(facts, outcomes):
            return ""
    meaning, advice = advise(entry)
    doubt = _first_doubt(outcomes) if standing == "unconfirmed" else ""
    work = describe_work(facts, is_confirmed=standing == "confirmed")
    return _line(entry, standing, [f"{work}.", doubt, f"The {_task_name(entry)} {meaning}.", advice])


def dropped_rule_line(rule: Rule) -> str:
    """Returns the line for a rule of the user's that had to make room for a newer one."""
    return visible(
        f'delegate-verify: warning: your rule "{shorten(rule.quote)}" no longer holds, since a conversation can have '
        f"only {limits.CHAT_RULES}. To keep it, drop another with /verify rules, and say it again."
    )


def _outcomes_to_tell(entry: Entry) -> list[Outcome]:
    """Returns the entry's findings. The parent may read the user's lines, so a withheld report is not quoted."""
    outcomes, result = [finding.outcome for finding in entry.findings], entry.envelope.result
    is_withheld = result.full_report is not None and not result.summary
    return [without_quotes(outcome) for outcome in outcomes] if is_withheld else outcomes


def _is_about_an_outside_action(facts: Facts, outcomes: Sequence[Outcome]) -> bool:
    """True if an unconfirmed success is worth telling the user of, since the child acted outside or may have."""
    if any(action.state in ("done", "failed") for action in facts.actions):
        return True
    judge_left_it_open = any(
        outcome.code == "judge.requirement" and outcome.verdict is Verdict.UNVERIFIED for outcome in outcomes
    )
    return judge_left_it_open and bool(unknown_actions(facts))


def _first_doubt(outcomes: Sequence[Outcome]) -> str:
    """Returns the first reason why a success is unconfirmed, or "" if it is only that nothing proves it."""
    for outcome in outcomes:
        is_open = outcome.verdict is Verdict.UNVERIFIED or outcome.code == "judge.unavailable"
        if outcome.reason and (is_open or casts_doubt(outcome)):
            return outcome.as_a_sentence(_REASON_CHARS)
    return ""


def _task_name(entry: Entry) -> str:
    """Returns `task "Its first words"`, by which the user can tell one delegation from another."""
    start = shorten(entry.summary.goal, _TASK_CHARS).rstrip(".")
    return f'task "{start}"' if start else "task"


def _line(entry: Entry, label: str, sentences: Sequence[str]) -> str:
    """Returns the sentences as one line under its label, with secrets removed and control characters escaped."""
    text = redactor(entry.secrets)(well_formed(" ".join(filter(None, sentences))))
    return visible(f"delegate-verify: {label}: {text} [{entry.summary.id}]")
