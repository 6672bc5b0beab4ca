"""Whatever goes wrong, the host gets a verdict, and it is not a silent pass."""

import gc
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import pytest

from delegate_verify import Check, Contract, Verifier, limits
from delegate_verify.ledger.store import Ledger
from tests.core.scene import codes, is_alive, run_python, wait_until

RELEASE = threading.Event()


class Broken(Check):
    type: Literal["broken"] = "broken"
    how: str

    def evaluate(self, context):
        actions = {"raises": lambda: 1 / 0, "exits": sys.exit, "hangs": RELEASE.wait, "answers wrongly": lambda: [True]}
        return actions[self.how]()


@pytest.mark.parametrize("how", ["raises", "exits", "hangs", "answers wrongly"])
def test_a_broken_check_rules_out_success_and_the_others_still_run(repo, monkeypatch, how):
    monkeypatch.setattr(limits, "CHECK_SECONDS", 2 if how == "hangs" else 30)
    RELEASE.clear()
    envelope = repo.child(Contract(verify=[Broken(how=how), {"type": "file", "path": "README.md"}])).says()
    RELEASE.set()
    assert (envelope.status, codes(envelope), envelope.verification.assertions_passed) == ("partial", [], 1)
    assert "broken check" in envelope.errors[0]


@pytest.mark.parametrize(
    "target", ["arrival.Baseline", "pipeline.Site", "conclusion.build_envelope", "conclusion.compose"]
)
def test_a_fault_in_this_project_keeps_the_report_and_says_why(repo, monkeypatch, target):
    def fail(*_, **__):
        raise RuntimeError("a bug")

    monkeypatch.setattr(f"delegate_verify.lifecycle.{target}", fail)
    child = repo.child().write("a")
    child.delegation.review("Finished.")
    envelope = child.says()
    assert (envelope.status, envelope.result.summary, codes(envelope)) == ("partial", "Finished.", [])
    assert "a bug" in envelope.errors[0]
    assert Ledger().entry(envelope.id).summary.codes == ["fault"]


def test_a_lost_event_is_not_held_against_the_child():
    delegation = Verifier().begin("Run the tests.")
    assert delegation.screen({"kind": "nonsense"}) is None
    delegation.record({"kind": "nonsense"})
    envelope = delegation.finish("All tests pass.")
    assert (envelope.status, codes(envelope)) == ("partial", [])


def rerun(repo, script, timeout=60):
    repo.commit({"job.sh": script})
    return repo.child(
        {"verify": "sh job.sh"}, settings={"allow_commands": "sh job.sh", "command_timeout_seconds": timeout}
    ).says()


def test_a_command_that_times_out_is_ended_with_all_that_it_started(repo):
    envelope = rerun(repo, "sleep 300 & echo $! > pids; setsid sleep 300 & echo $! >> pids; sleep 300", timeout=2)
    assert (envelope.status, codes(envelope)) == ("partial", [])
    assert "did not end" in envelope.errors[0]
    wait_until(lambda: not any(is_alive(int(pid)) for pid in (repo.path / "pids").read_text().split()))


def test_a_command_that_forks_and_exits_is_judged_by_its_own_exit(repo):
    assert rerun(repo, "sleep 300 & echo $! > pid").status == "success"
    wait_until(lambda: not is_alive(int((repo.path / "pid").read_text())))


def test_a_command_that_asks_for_input_gets_none(repo):
    assert codes(rerun(repo, "read answer")) == ["command.exit_code"]


@pytest.mark.slow
def test_a_command_that_prints_a_gigabyte_costs_little_memory(repo):
    repo.commit({"job.sh": "yes | head -c 1073741824; echo the end"})
    code = """
import sys, tracemalloc, delegate_verify
contract = {"verify": {"command": "sh job.sh", "contains": "the end"}}
delegation = delegate_verify.Verifier({"allow_commands": "sh job.sh"}).begin("Go.", contract, cwd=sys.argv[1])
delegation.attach(sys.argv[1])
tracemalloc.start()
print(delegation.finish("Gone.").status, tracemalloc.get_traced_memory()[1] < 100_000_000)
"""
    assert run_python(code, repo.path).stdout.split() == ["success", "True"]


def test_thirty_children_at_once_each_get_their_own_verdict(repo):
    verifier, everyone_is_ready = Verifier(), threading.Barrier(30)

    def work(number):
        contract = {"boundaries": f"d{number}/**", "verify": {"type": "file", "path": f"d{number}/page"}}
        child = repo.child(contract, goal=f"Task {number}.", verifier=verifier, parent="chat")
        child.delegation.link(f"child-{number}")
        everyone_is_ready.wait(120)
        name = "page" if number % 3 else "other"
        return child.run(f"mkdir d{number} && echo {number} > d{number}/{name}").says(f"Report {number}.")

    with ThreadPoolExecutor(30) as pool:
        envelopes = list(pool.map(work, range(30)))
    for number, envelope in enumerate(envelopes):
        assert codes(envelope) == ([] if number % 3 else ["file.exists"])
        assert [path.partition("/")[0] for path in envelope.result.files_changed] == [f"d{number}"]
        assert Verifier().find(f"child-{number}").result.summary == f"Report {number}."
    assert len(verifier.notice("chat").splitlines()) == 10


def test_a_delegation_that_its_host_drops_is_freed(repo):
    verifier = Verifier()
    children = [repo.child(verifier=verifier, session=str(number)) for number in range(2)]
    children[0].says()
    references = [weakref.ref(child.delegation) for child in children]
    del children
    gc.collect()
    assert [reference() for reference in references] == [None, None]
