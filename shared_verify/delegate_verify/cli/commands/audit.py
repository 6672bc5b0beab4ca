"""`audit`: judge past delegations on their recorded events."""

from __future__ import annotations

import heapq
import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from delegate_verify import plugins
from delegate_verify.cli import terminal
from delegate_verify.cli.runs import read_runs, source_name
from delegate_verify.cli.views import status_rows
from delegate_verify.contract.model import Contract
from delegate_verify.envelope.build import fault_envelope
from delegate_verify.envelope.model import Envelope
from delegate_verify.errors import InputError
from delegate_verify.evidence.events import Run
from delegate_verify.lifecycle.recorded import verify
from delegate_verify.settings import Settings, load_settings
from delegate_verify.support.redaction import redactor
from delegate_verify.support.text import counted, shorten

_WORST_CASES = 5


@dataclass(order=True)
class _Case:
    badness: tuple[bool, bool, int, int]
    id: str = field(compare=False)
    goal: str = field(compare=False)
    envelope: Envelope = field(compare=False)


@dataclass
class _Tally:
    statuses: Counter[str] = field(default_factory=Counter)
    codes: Counter[str] = field(default_factory=Counter)
    unchecked: int = 0
    worst: list[_Case] = field(default_factory=list)

    def add(self, record: Run, envelope: Envelope) -> None:
        failed = envelope.verification.assertions_failed
        self.statuses[envelope.status] += 1
        self.codes.update({label.partition(":")[0] for label in failed if not label.startswith("...")})
        self.unchecked += envelope.status == "success" and envelope.next.action == "review"
        if envelope.status != "success":
            badness = (bool(failed), envelope.status == "failure", len(failed), self.statuses.total())
            case = _Case(badness, record.id, record.goal[:2_000], envelope)
            (heapq.heappush if len(self.worst) < _WORST_CASES else heapq.heappushpop)(self.worst, case)


def run(options: Namespace) -> int:
    # Past children were never told today's contract, so they are not held to it.
    settings = load_settings().model_copy(update={"contract": Contract()})
    tally, unreadable = _Tally(), 0
    with terminal.progress("Reading", wanted=not (options.json and sys.stdout.isatty())) as spinner:
        for record in _runs(options.source):
            if isinstance(record, InputError):
                terminal.note(f"delegate-verify: {record}")
                unreadable += 1
                continue
            envelope = _judge(record, settings)
            tally.add(record, envelope)
            if options.json:
                terminal.print_json({"id": record.id, "envelope": envelope.to_dict()})
            if spinner:
                spinner.update(f"Judged {tally.statuses.total():,}, of which {tally.statuses['failure']:,} failed")
    if tally.statuses and not options.json:
        _summarise(tally)
    if unreadable:
        terminal.note(f"{counted(unreadable, 'record')} could not be read; {tally.statuses.total()} judged.")
    elif not tally.statuses:
        terminal.note(f"No past delegations were found in {source_name(options.source)}.")
    return 2 if unreadable else 0


def _runs(source: str) -> Iterator[Run | InputError]:
    hosts = plugins.hosts()
    if source in hosts:
        yield from hosts[source].past_runs()
        return
    if source != "-" and not os.path.lexists(os.path.expanduser(source)):
        raise InputError(f"{source} is neither a file nor a host ({', '.join(sorted(hosts))})")
    for line, record in read_runs(source):
        yield (
            record if isinstance(record, InputError) or record.id else record.model_copy(update={"id": f"line {line}"})
        )


def _judge(record: Run, settings: Settings) -> Envelope:
    try:
        return verify(record, settings=settings)
    except Exception as error:
        return fault_envelope(repr(error), record.final_message)


def _summarise(tally: _Tally) -> None:
    total, redact = tally.statuses.total(), redactor()
    terminal.say((f"{counted(total, 'delegation')}, judged on the recorded events", "bold"))
    terminal.table(status_rows(tally.statuses), numbers=(1, 2))
    if tally.unchecked:
        terminal.say((f"In {tally.unchecked:,} of the successes, nothing could be checked.", "dim"), indent=2)
    if tally.codes:
        terminal.heading("Assertions that failed most often")
        terminal.table(([code, f"{count:,}"] for code, count in tally.codes.most_common(8)), numbers=(1,))
    if tally.worst:
        terminal.heading("Worst cases")
    for case in sorted(tally.worst, reverse=True):
        terminal.say(terminal.status(case.envelope.status), f"  {shorten(case.id, 100)}", indent=2)
        terminal.say(("Task: " + shorten(redact(case.goal), 110), "dim"), indent=4)
        for error in case.envelope.errors[:3]:
            terminal.say(shorten(error, 300), indent=4)
