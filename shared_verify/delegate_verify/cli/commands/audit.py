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
from delegate_verify.cli.runs import read_folder, read_runs, source_name, with_default_id
from delegate_verify.cli.views import status_rows
from delegate_verify.cli.wording import meaning_of
from delegate_verify.contract.model import Contract
from delegate_verify.contract.settings import Settings
from delegate_verify.envelope.build import fault_envelope
from delegate_verify.envelope.model import Envelope
from delegate_verify.errors import InputError
from delegate_verify.events import Run
from delegate_verify.hosts.base import Host
from delegate_verify.judge.cut_prompts import tokens_sent
from delegate_verify.judge.question import Ask, Question
from delegate_verify.lifecycle.recorded import verify
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import counted, shorten

_WORST_CASES = 5


class _Case(NamedTuple):
    """One past delegation with its verdict."""

    id: str
    goal: str
    envelope: Envelope


@dataclass
class _Tally:
    """The counts for the summary. Only the worst few cases are kept, so that a long history takes little memory."""

    statuses: Counter[str] = field(default_factory=Counter)
    codes: Counter[str] = field(default_factory=Counter)
    confirmed: int = 0
    worst: list[_Case] = field(default_factory=list)

    def add(self, case: _Case) -> None:
        """Counts a case's status and the codes of its failed checks, and keeps it if it is among the worst."""
        envelope = case.envelope
        self.statuses[envelope.status] += 1
        if envelope.standing == "confirmed":
            self.confirmed += 1
        # A label reads "code: subject", and a long list ends with "... and 3 more".
        labels = (label for label in envelope.verification.assertions_failed if not label.startswith("..."))
        self.codes.update({label.partition(":")[0] for label in labels})
        if envelope.status != "success":
            self.worst = heapq.nlargest(_WORST_CASES, [case, *self.worst], key=_badness)


def _badness(case: _Case) -> tuple[bool, bool, int]:
    """Returns the key that picks `audit`'s worst cases: any failed check first, then "failure", then more checks."""
    failed_checks = len(case.envelope.verification.assertions_failed)
    return failed_checks > 0, case.envelope.status == "failure", failed_checks


def run(options: Namespace) -> int:
    """Judges the runs of a host, file or folder, and prints a summary or JSON. Returns 2 if any was unreadable."""
    host = known_hosts().get(options.source.lower())
    # Past children were never told today's contract, so they are not held to it.
    settings = settings_for(with_judge=options.judge, host=host).model_copy(update={"contract": Contract()})
    records = host.past_runs() if host else _runs_in(options.source)
    if options.judge:
        cases = _verify_with_the_judge(settings, host, list(records))
    else:
        cases = (_verify(settings, record) for record in records)
    tally = _Tally()
    unreadable = 0
    prints_as_it_goes = options.json and sys.stdout.isatty()
    with terminal.progress("Reading", wanted=not prints_as_it_goes) as spinner:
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
        _print_summary(tally, with_judge=options.judge)
    if unreadable:
        terminal.note(f"{counted(unreadable, 'record')} could not be read; {tally.statuses.total()} judged.")
        return 2
    if not tally.statuses:
        name = source_name(options.source)
        terminal.note(f"No past delegations to judge in {name}. `delegate-verify log` lists those verified live.")
    return 0


def _runs_in(source: str) -> Iterator[Run | InputError]:
    """Yields the runs in a file, a folder or standard input ("-"), and an error for each that cannot be read."""
    path = os.path.expanduser(source)
    if source != "-" and not os.path.lexists(path):
        raise InputError(f"{source} is neither a file, a folder nor a host ({', '.join(sorted(known_hosts()))})")
    if os.path.isdir(path):
        yield from read_folder(source)
        return
    for place, record in read_runs(source):
        yield with_default_id(record, f"line {place.line}")


def _verify_with_the_judge(
    settings: Settings, host: Host | None, records: list[Run | InputError]
) -> Iterator[_Case | InputError]:
    """Tells the user what the judge will cost, and then yields each verdict in order, asking for a few at a time."""
    questions = _first_questions(settings, records)
    tokens = sum(tokens_sent(question) for question in questions)
    terminal.note(
        f"The judge will make {counted(len(questions), 'call')} to {name_of_the_model(settings, host)}, "
        f"of about {tokens:,} tokens in all, and more where it looks things up."
    )
    pool = ThreadPoolExecutor(CALLS_AT_ONCE)
    try:
        cases = pool.map(partial(_verify, settings, ask=host.ask if host else None), records)
        for number, case in enumerate(cases, 1):
            # A terminal has the spinner instead.
            is_due_a_note = number % 10 == 0 or number == len(records)
            if is_due_a_note and not sys.stderr.isatty():
                terminal.note(f"Judged {number:,} of {len(records):,}.")
            yield case
    finally:
        # After Ctrl-C, the calls that have not started must not be paid for.
        pool.shutdown(cancel_futures=True)


def _first_questions(settings: Settings, records: list[Run | InputError]) -> list[Question]:
    """Returns the judge's first question about each run, to estimate the cost. This dry run asks no model."""
    questions: list[Question] = []

    def keep_question(question: Question) -> str:
        """Stands in for the model: collects the question, and gives an empty answer."""
        questions.append(question)
        return ""

    without_endpoint = settings.model_copy(update={"judge_url": None})
    for record in records:
        _verify(without_endpoint, record, ask=keep_question)
    return questions


def _verify(settings: Settings, record: Run | InputError, ask: Ask | None = None) -> _Case | InputError:
    """Returns a run with its verdict, or an unreadable record's error as it is. A fault of ours spoils only one run."""
    if isinstance(record, InputError):
        return record
    try:
        envelope = verify(record, settings=settings, ask=ask)
    except Exception as error:
        envelope = fault_envelope(repr(error), record.final_message)
    return _Case(record.id, record.goal[:2_000], envelope)


def _print_summary(tally: _Tally, *, with_judge: bool) -> None:
    """Prints the count of each verdict, the checks that failed most often, and the worst cases, redacted."""
    terminal.say((f"{counted(tally.statuses.total(), 'delegation')}, checked against the recorded tool calls", "bold"))
    terminal.table(status_rows(tally.statuses, tally.confirmed), numbers=(1, 2))
    if tally.statuses["success"] > tally.confirmed:
        terminal.say()
        terminal.say("Unconfirmed means that no fault was found, but nothing showed that the task was done.")
        if not with_judge:
            terminal.say("Only plain faults were looked for. With --judge, a model also reads each run.")
    if tally.codes:
        terminal.heading("Where faults were most often found")
        rows = [[f"{count:,}", meaning_of(code)] for code, count in tally.codes.most_common(8)]
        terminal.table(rows, numbers=(0,))
    if tally.worst:
        terminal.heading("Worst cases")
    redact = redactor()
    for case in tally.worst:
        terminal.say(terminal.status(case.envelope.status), f"  {shorten(case.id, 100)}", indent=2)
        terminal.say(("Task: " + shorten(redact(case.goal), 110), "dim"), indent=4)
        for error in case.envelope.errors[:3]:
            terminal.say(shorten(redact(error), 300), indent=4)
