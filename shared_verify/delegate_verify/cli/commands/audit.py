"""`audit`: judge past delegations on their recorded events."""

from __future__ import annotations

import heapq
import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from delegate_verify.cli import terminal
from delegate_verify.cli.hosts import known_hosts
from delegate_verify.cli.judging import CALLS_AT_ONCE, name_of_the_model, settings_for
from delegate_verify.cli.parallel import in_order
from delegate_verify.cli.runs import named, read_folder, read_runs, source_name
from delegate_verify.cli.views import status_rows
from delegate_verify.contract.model import Contract
from delegate_verify.contract.settings import Settings
from delegate_verify.envelope.build import fault_envelope
from delegate_verify.envelope.model import Envelope
from delegate_verify.errors import InputError
from delegate_verify.events import Run
from delegate_verify.hosts.base import Host
from delegate_verify.judge.question import Ask, Question
from delegate_verify.lifecycle.recorded import verify
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import count_tokens, counted, shorten

_WORST_CASES = 5


class _Case(NamedTuple):
    id: str
    goal: str
    envelope: Envelope


@dataclass
class _Tally:
    statuses: Counter[str] = field(default_factory=Counter)
    codes: Counter[str] = field(default_factory=Counter)
    confirmed: int = 0
    worst: list[tuple[tuple[bool, bool, int, int], _Case]] = field(default_factory=list)

    def add(self, case: _Case) -> None:
        envelope = case.envelope
        failed = envelope.verification.assertions_failed
        self.statuses[envelope.status] += 1
        self.codes.update({label.partition(":")[0] for label in failed if not label.startswith("...")})
        self.confirmed += envelope.standing == "confirmed"
        if envelope.status != "success":
            badness = (bool(failed), envelope.status == "failure", len(failed), self.statuses.total())
            (heapq.heappush if len(self.worst) < _WORST_CASES else heapq.heappushpop)(self.worst, (badness, case))


def run(options: Namespace) -> int:
    host = known_hosts().get(options.source.lower())
    # Past children were never told today's contract, so they are not held to it.
    settings = settings_for(with_judge=options.judge, host=host).model_copy(update={"contract": Contract()})
    tally, unreadable = _Tally(), 0
    # Whoever writes to standard input may wait for each answer.
    each = map if options.source == "-" else in_order
    records = host.past_runs() if host else _runs(options.source)
    if options.judge:
        cases = _with_the_judge(settings, host, list(records))
    else:
        cases = each(partial(_judge, settings), records)
    with terminal.progress("Reading", wanted=not (options.json and sys.stdout.isatty())) as spinner:
        for case in cases:
            if isinstance(case, InputError):
                terminal.note(f"delegate-verify: {case}")
                unreadable += 1
                continue
            tally.add(case)
            if options.json:
                terminal.print_json({"id": case.id, "envelope": case.envelope.to_dict()})
            if spinner:
                spinner.update(f"Judged {tally.statuses.total():,}, of which {tally.statuses['failure']:,} failed")
    if tally.statuses and not options.json:
        _summarise(tally)
    if unreadable:
        terminal.note(f"{counted(unreadable, 'record')} could not be read; {tally.statuses.total()} judged.")
    elif not tally.statuses:
        name = source_name(options.source)
        terminal.note(f"No past delegations to judge in {name}. `delegate-verify log` lists those verified live.")
    return 2 if unreadable else 0


def _runs(source: str) -> Iterator[Run | InputError]:
    if source != "-" and not os.path.lexists(os.path.expanduser(source)):
        raise InputError(f"{source} is neither a file, a folder nor a host ({', '.join(sorted(known_hosts()))})")
    if os.path.isdir(os.path.expanduser(source)):
        yield from read_folder(source)
    else:
        yield from (named(record, f"line {place.line}") for place, record in read_runs(source))


def _with_the_judge(
    settings: Settings, host: Host | None, records: list[Run | InputError]
) -> Iterator[_Case | InputError]:
    """Works out the least cost with a stand-in for the model, and then judges a few runs at a time."""
    questions: list[Question] = []

    def stand_in(question: Question) -> str:
        questions.append(question)
        return ""

    for record in records:
        _judge(settings.model_copy(update={"judge_url": None}), record, stand_in)
    tokens = sum(count_tokens(one.instructions + one.text) for one in questions)
    terminal.note(
        f"The judge will make {counted(len(questions), 'call')} to {name_of_the_model(settings, host)}, "
        f"of about {tokens:,} tokens in all, and more where it looks things up."
    )
    pool = ThreadPoolExecutor(CALLS_AT_ONCE)
    try:
        for number, case in enumerate(pool.map(partial(_judge, settings, ask=host.ask if host else None), records), 1):
            if not sys.stderr.isatty() and (number % 10 == 0 or number == len(records)):
                terminal.note(f"Judged {number:,} of {len(records):,}.")
            yield case
    finally:
        pool.shutdown(cancel_futures=True)


def _judge(settings: Settings, record: Run | InputError, ask: Ask | None = None) -> _Case | InputError:
    if isinstance(record, InputError):
        return record
    try:
        envelope = verify(record, settings=settings, ask=ask)
    except Exception as error:
        envelope = fault_envelope(repr(error), record.final_message)
    return _Case(record.id, record.goal[:2_000], envelope)


def _summarise(tally: _Tally) -> None:
    total, redact = tally.statuses.total(), redactor()
    terminal.say((f"{counted(total, 'delegation')}, judged on the recorded events", "bold"))
    terminal.table(status_rows(tally.statuses, tally.confirmed), numbers=(1, 2))
    if tally.codes:
        terminal.heading("Assertions that failed most often")
        terminal.table(([code, f"{count:,}"] for code, count in tally.codes.most_common(8)), numbers=(1,))
    if tally.worst:
        terminal.heading("Worst cases")
    for _, case in sorted(tally.worst, reverse=True):
        terminal.say(terminal.status(case.envelope.status), f"  {shorten(case.id, 100)}", indent=2)
        terminal.say(("Task: " + shorten(redact(case.goal), 110), "dim"), indent=4)
        for error in case.envelope.errors[:3]:
            terminal.say(shorten(redact(error), 300), indent=4)
