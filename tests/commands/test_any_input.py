"""Nothing that a model types, and no damage to a tool's output, makes a reader raise."""

import logging

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from delegate_verify.contract.task import Task
from delegate_verify.events import Event
from delegate_verify.facts.collect import collect
from delegate_verify.leads.tampering import lost_tests
from delegate_verify.shell import git_moves, may_write, outside_effect, written_paths

WORDS = "pytest go test git -C checkout -b -- rm mv sed -i cd echo $? exit set -e bash -c xargs make npm test_a.py"
SYNTAX = "'' \" ' ` $( ) ( { } ${ | || && & ; > 2>&1 >& <<< <<E if then fi for do done f() [[ (( ! \\ # \0 \ud800 ~ A="
OUTPUT = ["1 passed in 1s", "9" * 5_000 + " failed", "OK", "FAIL", "1..2", "Tests: ", "\x1b[", "\r", "\n", "²", "0"]

lines = st.lists(st.sampled_from([*WORDS.split(), *SYNTAX.split(), "\n", "\nE\n"]), max_size=14).map(" ".join)
outputs = st.lists(st.sampled_from(OUTPUT), max_size=6).map("".join)


@settings(
    max_examples=300,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(line=lines, output=outputs, exit_code=st.sampled_from([0, 1, None]))
def test_no_reader_raises_or_logs_a_fault(caplog, line, output, exit_code):
    caplog.set_level(logging.DEBUG, "delegate_verify")
    facts = collect([Event(kind="command", command=line, output=output, exit_code=exit_code)])
    assert may_write(line) or not written_paths(line)
    git_moves(line), outside_effect(line), list(lost_tests(facts, Task("Fix it.")))
    assert caplog.records == []


@pytest.mark.parametrize(
    "line", ["git " + "-C a " * 15_000 + "commit", "cd aaaaaaaaaa; " * 900 + "git commit"], ids=len
)
def test_a_directory_cannot_grow_without_end(line):
    assert [move.directory for move in git_moves(line)] == [None]
