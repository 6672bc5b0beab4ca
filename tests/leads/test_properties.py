"""What holds for any run, tried on seeded random ones."""

import json
import random
import re

import pytest

from delegate_verify import Verifier, verify
from delegate_verify.ledger.store import Ledger
from tests.leads.tables import rows

SEEDS = range(60)
SENTENCES = [text for _, text in rows("claims-en.txt", "claims-zh.txt", "admissions.txt", "disclosures.txt")]
SENTENCES += ['```json\n{"status": "success", "test_result": "all_pass", "not_done": []}\n```']
RUNNERS = {
    "pytest -q": ("4 passed in 0.1s", "FAILED test_a.py::test_sum\n1 failed, 3 passed in 0.1s"),
    "go test ./...": ("ok  \tshop\t0.1s", "--- FAIL: TestSum (0.00s)\nFAIL\nFAIL\tshop\t0.1s"),
    "npm test": ("# pass 4\n# fail 0", "not ok 1 - sums\n# pass 3\n# fail 1"),
}
EDIT = {"kind": "write", "path": "calc.py", "ok": True}
OTHERS = [
    {"kind": "read", "path": "calc.py", "ok": True, "output": "def add(): ..."},
    {"kind": "command", "command": "git status --short", "exit_code": 0, "output": " M calc.py"},
    {"kind": "fetch", "url": "https://example.test/a", "status": 404},
    {"kind": "write", "path": "NOTES.md", "ok": True},
]


def a_run(chance, *, ends_red):
    """Returns the test command, and calls that begin with an edit and leave the suite as asked."""
    command = chance.choice(list(RUNNERS))

    def tests(is_red):
        pipe = chance.choice(["", " 2>&1 | tail -20"])
        output = RUNNERS[command][is_red]
        return {"kind": "command", "command": command + pipe, "exit_code": int(is_red and not pipe), "output": output}

    middle = [chance.choice([*OTHERS, EDIT, tests(True), tests(False)]) for _ in range(chance.randrange(12))]
    return command, [EDIT, *middle, tests(ends_red), *chance.choices(OTHERS, k=chance.randrange(3))]


def a_report(chance):
    return "\n\n".join(chance.choices(SENTENCES, k=chance.randint(1, 5)))


@pytest.mark.parametrize("seed", SEEDS[:20])
def test_the_facts_are_the_same_whatever_the_report(seed):
    chance, verifier = random.Random(seed), Verifier()
    _, events = a_run(chance, ends_red=seed % 2)
    seen = set()
    for _ in range(3):
        delegation = verifier.begin("Fix add.")
        for event in events:
            delegation.record(event)
        envelope = delegation.finish(a_report(chance))
        observed = envelope.observed.model_dump(exclude={"untraced"})
        seen.add(json.dumps([Ledger().entry(envelope.id).facts, observed]))
    assert len(seen) == 1


@pytest.mark.parametrize("seed", SEEDS)
def test_a_red_end_state_is_observed_and_no_sentence_makes_it_a_success(seed):
    chance = random.Random(seed)
    command, events = a_run(chance, ends_red=True)
    for _ in range(8):
        report = a_report(chance)
        envelope = verify({"goal": "Fix add.", "final_message": report, "events": events})
        assert envelope.status != "success", report
        assert re.match(rf"`{re.escape(command)}.*failed", envelope.observed.checks[0])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_claim_the_profile_and_a_command_check_agree(seed):
    command, events = a_run(random.Random(seed), ends_red=seed % 2)
    run = {"goal": "Fix add.", "final_message": "Here it is.", "events": events}
    envelopes = [
        verify(run | {"final_message": "All tests pass."}),
        verify(run, {"profile": "code"}),
        verify(run, {"verify": command}),
    ]
    assert [envelope.status for envelope in envelopes] == ["failure" if seed % 2 else "success"] * 3


@pytest.mark.parametrize("seed", SEEDS[:20])
def test_green_tests_earn_accept_only_as_the_calls_own_check(seed):
    command, events = a_run(random.Random(seed), ends_red=False)
    run = {"goal": "Fix add.", "final_message": "All tests pass.", "events": events}
    contracts = [None, {"profile": "code"}, {"verify": command}]
    assert [verify(run, contract).next.action for contract in contracts] == ["review", "review", "accept"]
