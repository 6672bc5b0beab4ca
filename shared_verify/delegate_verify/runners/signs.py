"""Reads output that no runner recognises: complaints that a tool never started, and a script's own verdict."""

from __future__ import annotations

import re

from delegate_verify.runners.model import Reading, counted_reading
from delegate_verify.runners.patterns import matching_lines, reading_if_seen, tally
from delegate_verify.runners.registry import known_runners
from delegate_verify.shell import SimpleCommand

# A task runner has no such task: `npm error Missing script`, `make: *** No rule to make target 'test'.`
_NO_SUCH_TASK = (
    r"npm (?:error|ERR!) (?:Missing script|could not determine executable|enoent)|Error: no test specified"
    r"|g?make: \*\*\* No (?:rule to make target '[^'\n]*+'\.|targets specified)|mise ERROR no task"
    r"|error: (?:Justfile does not contain recipe|Script not found|Failed to spawn)"
    r"|error Command \"[^\"\n]*+\" not found"
    r"|ERR_PNPM_NO_SCRIPT|Don't know how to build task|task: Task \"[^\"\n]*+\" does not exist"
)
# A program cannot be started: `sh: jest: not found`, `python: No module named pytest`, `sh: ./t: Permission denied`.
_NO_SUCH_PROGRAM = (
    r"[^\n]*(?:: (?:command )?not found$|command not found: )"
    r"|[^\s:]++: No module named |[^\s:]++: can't open file |Could not open input file"
    r"|(?:\S*sh|env|timeout|sudo): [^\n]*: (?:No such file or directory|Permission denied)$"
)
_PLACEHOLDER_SCRIPT = r"true|:|exit 0|echo [^&|;]*+(?:&& exit 0)?"
# A task runner says that its task failed: `make: *** [test] Error 1`, `rake aborted!`
_TASK_FAILED = (
    r"g?make(?:\[[0-9]++\])?: \*\*\* \[|npm (?:error|ERR!) (?:Lifecycle script|Test failed|code ELIFECYCLE)|ELIFECYCLE "
    r"|error Command failed with exit code|error: Recipe `\S++ failed|(?:mise )?ERROR task failed|rake aborted!"
    r"|task: Failed to run task|evaluation failed :\("
)
# Emoji, rules and other punctuation round a message.
_DECORATION = r"[^\w\n]*+"
# `tests`, `integration checks`
_SUBJECT = r"(?:[\w-]++ ){0,3}?(?:tests?|checks?|assertions?|cases?|specs?)"
# `All unit tests passed`, `tests ok`, or the same in Chinese.
_PASS_MESSAGE = (
    rf"(?i:{_DECORATION}(?:\w++: )?(?:all {_SUBJECT} (?:have |are |were )?"
    r"(?:pass(?:ed|ing)?|ok|succeeded|successful|completed successfully)\b"
    rf"|(?:all|tests?) (?:pass(?:ed)?|ok){_DECORATION}$))|[^\n]{{0,20}}(?:所有|全部)[^\n未不没]{{0,12}}通过"
)
# `OK`, `PASS`, `Schema validation passed`
_LOOSE_PASS = (
    rf"(?i:{_DECORATION}(?:ok|pass(?:ed)?|success){_DECORATION}$"
    rf"|[^\n]*\b(?:tests?|checks?|validation|verification) passed{_DECORATION}$)"
)
# `Some tests failed`, `2 checks failed`, or the same in Chinese.
_FAIL_MESSAGE = (
    rf"(?i:{_DECORATION}(?:some |[1-9][0-9]*+ )?{_SUBJECT} failed{_DECORATION}$)|{_DECORATION}测试(?:失败|未通过)"
)
# `FAIL`, `Result: FAILED`, `AssertionError`, but not `FAILURES: 0`.
_LOOSE_FAIL = (
    rf"{_DECORATION}(?:(?:Result: )?FAIL(?:ED|URES?)?\b(?!:? *+0\b)|AssertionError\b)|[^\n]*: Some tests failed\."
)
# A Python traceback, or a compile error of Rust, Gradle, Maven or C#.
_CRASH = (
    r"Traceback \(most recent call last\)|error\[E[0-9]++\]"
    r"|BUILD FAILED in |\[INFO\] BUILD FAILURE|[^\n]*: error CS[0-9]"
)
# `Results: 5 passed, 1 failed`
_COUNTED = (
    r"(?:[^\w\n]|[A-Za-z ]++:)*+(?:[0-9]++ [a-z]++, )?"
    r"[0-9]++ (?:tests? )?(?:passed|failed)[,;| ]++[0-9]++ (?:passed|failed)"
)
# `3 passed` or `Tests: 1 failed, 2 skipped`, alone on a line.
_BARE_COUNT = (
    r"[^\w\n]*+(?:Tests?: ++)?[0-9]++ (?:tests? )?(?:passed|failed|failures?)(?:, [0-9]++ [a-z]++)*+[^\w\n]*+$"
)
# `12 specs, 1 failure`, `Executed 12 tests, with 0 failures`
_TOTAL_AND_FAILURES = (
    r"(?:Executed |(?:[0-9]++ (?:doctests?|propert(?:y|ies)), )++)?"
    r"([0-9]{1,9}) (?:tests?|specs?), (?:with )?([0-9]{1,9}) failures?"
)
# `7/8 checks passed`
_RATIO = r"(?i:(?:[^\w\n]|[a-z ]++:)*+([0-9]{1,9})/([0-9]{1,9}) (?:tests?|checks?|cases?) passed)"


def never_started(command: SimpleCommand, output: str, *, is_task: bool) -> list[Reading]:
    """Returns a `not_run` reading if the output says that the command's program, module or task cannot be started."""
    # The wrappers, the program and its first argument. A shell is left out, since it names itself in every complaint.
    leading_words = command.words[: len(command.words) - len(command.argv) + 2]
    needed = {word.rpartition("/")[2] for word in leading_words} - {"bash", "sh", "env"}
    if is_task:
        needed |= {runner.commands[0].partition(" ")[0] for runner in known_runners() if runner.commands}
    for match in matching_lines(_NO_SUCH_PROGRAM, output):
        complaint = match[0]
        mentioned = {word.rpartition("/")[2] for word in re.findall(r"[\w./+-]++", complaint)}
        if needed & mentioned or ": cd: " in complaint:
            return [Reading("not_run", complaint.strip())]
    if is_task or command.words[0] in ("npx", "uv"):
        return reading_if_seen("not_run", _NO_SUCH_TASK, output)
    return []


def does_nothing(output: str) -> list[Reading]:
    """Returns a `not_run` reading if every script that npm says it ran is a placeholder, such as `echo ok`."""
    scripts = [match[1] for match in matching_lines(r"> \S*@\S++ \S++\n> ([^\n]++)", output)]
    if scripts and all(re.fullmatch(_PLACEHOLDER_SCRIPT, script) for script in scripts):
        return [Reading("not_run", f"the script is only `{scripts[-1]}`")]
    return []


def task_failed(output: str) -> list[Reading]:
    """Returns a failed reading if a task runner, such as make or npm, says that its task failed."""
    return reading_if_seen("failed", _TASK_FAILED, output)


def crashed(output: str) -> list[Reading]:
    """Returns a failed reading for a traceback or a compile error, for a test run with no summary or exit code."""
    return reading_if_seen("failed", _CRASH, output)


def own_verdict(output: str) -> list[Reading]:
    """Returns a verdict such as `All tests passed` or `5 passed, 1 failed`, plain enough to trust from any program."""
    if found := matching_lines(_COUNTED, output):
        return [_parse_counts(found[-1][0])]
    if found := matching_lines(_RATIO, output):
        last = found[-1]
        passed, total = map(int, last.groups())
        return [counted_reading(last[0], passed, max(total - passed, 0))]
    verdicts = reading_if_seen("failed", _FAIL_MESSAGE, output) + reading_if_seen("passed", _PASS_MESSAGE, output)
    if len(verdicts) > 1:
        return [Reading("unclear", "the output has both a pass and a fail message")]
    return verdicts


def bare_counts(output: str) -> list[Reading]:
    """Returns a verdict from lines such as `3 passed`. Trust it only from a command that is known to run tests."""
    if found := matching_lines(_TOTAL_AND_FAILURES, output):
        last = found[-1]
        total, failed = map(int, last.groups())
        numbers = tally(last[0])
        total += numbers["doctest"] + numbers["doctests"] + numbers["property"] + numbers["properties"]
        return [counted_reading(last[0], total - failed, failed)]
    if found := matching_lines(_BARE_COUNT, output):
        return [_parse_counts(", ".join(match[0].strip() for match in found))]
    return []


def loose_pass(output: str) -> list[Reading]:
    """Returns a passed reading for a line such as `OK`. Trust it only from a command that is known to run tests."""
    return reading_if_seen("passed", _LOOSE_PASS, output)


def loose_fail(output: str) -> list[Reading]:
    """Returns a failed reading for a line such as `FAIL`. Trust it only from a command that is known to run tests."""
    return reading_if_seen("failed", _LOOSE_FAIL, output)


def _parse_counts(text: str) -> Reading:
    """Builds a reading from text such as `5 tests passed, 1 failed`."""
    numbers = tally(re.sub(r" tests? ", " ", text))
    failed = numbers["failed"] + numbers["failure"] + numbers["failures"]
    return counted_reading(text, numbers["passed"], failed, numbers["skipped"])
