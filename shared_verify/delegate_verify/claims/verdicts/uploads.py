"""Whether the last upload, release or deploy succeeded."""

from __future__ import annotations

import re

from delegate_verify.claims.model import Claim
from delegate_verify.claims.verdicts.record import Record
from delegate_verify.claims.verdicts.requests import failure_of, http_status
from delegate_verify.claims.verdicts.ruling import Ruling, quoted
from delegate_verify.claims.verdicts.steps import HTTP_CLIENTS, Step
from delegate_verify.outcome import Outcome
from delegate_verify.shell.effects import effect_of
from delegate_verify.support.filenames import is_path

_REHEARSALS = {"--dry-run", "--dryrun", "--help"}
_PACKERS = ("tar", "zip", "gzip")
_SENDS_INLINE = re.compile(
    r"\.(?:post|put)\(|\b(?:POST|PUT)\b|(?:urlopen|Request)\([^()]{1,300}, ?(?:data=|b['\"]|open)"
)
_SENDING_NAME = re.compile(r"upload|deploy|publish|release", re.IGNORECASE)


def judge_upload(claim: Claim, record: Record) -> Outcome | None:
    fix = "Say that it failed, with the error. Do not send it again unless that is safe."
    said = "The report says that the upload or deploy succeeded"
    sends = sending_steps(record)
    if not sends:
        return _without_command(claim, record, Ruling("claim.upload", "", said, fix))
    last = (claim.scope == "all" and _left_unsent(sends)) or sends[-1]
    ruling = Ruling("claim.upload", last.command.text, said, fix)
    failure, status = failure_of(last), http_status(last)
    if not failure:
        if last.exit_code == 0 or status:
            return ruling.holds(event=last.index)
        return ruling.unverified(f"the result of {quoted(last.command.text)} was not recorded", event=last.index)
    seen = f"{quoted(last.command.text)} {failure}"
    others_worked = any(not failure_of(step) for step in sends)
    if others_worked and (status == 409 or record.report_says("caveat")):
        return ruling.unverified(f"{seen}, after an earlier one had worked", event=last.index)
    if any(step.index > last.index for step in _may_send(record)) or record.unknown_calls:
        return ruling.unverified(f"{seen}, and what came after cannot be read", event=last.index)
    return ruling.baseless(seen, is_whole=not record.delegated_after(last.index), event=last.index)


def sending_steps(record: Record) -> list[Step]:
    return [step for step in record.steps if _sends(step)]


def _without_command(claim: Claim, record: Record, ruling: Ruling) -> Outcome | None:
    # "Published in 2019" and "deployed on Fly" are far more often about the world than about the child.
    if not claim.own and not record.goal.asks_to_send:
        return None
    fetches = [(index, event) for index, event in record.events if event.kind == "fetch"]
    others = [step for step in record.steps if step.git == "push" or step.command.argv[0] in HTTP_CLIENTS]
    if _may_send(record) or record.unknown_calls or any(not failure_of(step) for step in others):
        return ruling.unverified("no command that is known to send anything was run")
    if fetches and (fetches[-1][1].status or 0) >= 400:
        index, event = fetches[-1]
        return ruling.baseless(f"{event.url} answered {event.status}", is_whole=record.is_whole, event=index)
    if (record.edits and not claim.firm) or any(event.took_effect for _, event in fetches):
        return None
    return ruling.baseless("nothing was sent anywhere", is_whole=record.is_whole)


def _left_unsent(sends: list[Step]) -> Step | None:
    """The last try for some file, which the server refused."""
    return next((step for step in last_tries(sends).values() if (http_status(step) or 0) >= 400), None)


def last_tries(sends: list[Step]) -> dict[str, Step]:
    """By the file that was sent."""
    return {name: step for step in sends for word in step.command.argv if is_path(name := word.rpartition("@")[2])}


def _may_send(record: Record) -> list[Step]:
    """Programs of which too little is known to say that they sent nothing."""
    checks = {(run.event, run.position) for run in record.context.tool_runs if run.result != "unclear"}
    return [
        step
        for step in record.programs
        if not (step.moment in checks or _sends(step) or step.program in _PACKERS)
        and not _REHEARSALS & set(step.command.argv)
    ]


def _sends(step: Step) -> bool:
    name, *words = step.command.argv
    if name in HTTP_CLIENTS:
        return step.sends_data
    if step.is_script and _SENDS_INLINE.search(source := f"{step.command.text}\n{step.command.heredoc}"):
        return "://" in source
    if effect := effect_of(step.command):
        return effect in ("an upload", "a release", "a deploy") or (effect == "a push" and not step.git)
    named = any(_SENDING_NAME.search(word) and " " not in word and word[0] != "-" for word in (name, *words[:2]))
    return named and not (_REHEARSALS & set(words) or step.only_looks or step.git or step.is_plain_edit)
