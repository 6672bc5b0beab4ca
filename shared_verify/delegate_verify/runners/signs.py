"""What output says when no reader knows it: a tool that never started, or a script's own verdict."""

from __future__ import annotations

import re

from delegate_verify.runners.model import Reading, counts
from delegate_verify.runners.patterns import lines, sign, tally
from delegate_verify.runners.registry import known_runners
from delegate_verify.shell import SimpleCommand

_NO_SUCH_TASK = (
    r"npm (?:error|ERR!) (?:Missing script|could not determine executable|enoent)|Error: no test specified"
    r"|g?make: \*\*\* No (?:rule to make target '[^'\n]*+'\.|targets specified)|mise ERROR no task"
    r"|error: (?:Justfile does not contain recipe|Script not found|Failed to spawn)"
    r"|error Command \"[^\"\n]*+\" not found"
    r"|ERR_PNPM_NO_SCRIPT|Don't know how to build task|task: Task \"[^\"\n]*+\" does not exist"
)
_NO_SUCH_PROGRAM = r"[^\n]*(?:: (?:command )?not found$|command not found: )"
_TASK_FAILED = (
    r"g?make(?:\[[0-9]++\])?: \*\*\* \[|npm (?:error|ERR!) (?:Lifecycle script|Test failed|code ELIFECYCLE)|ELIFECYCLE "
    r"|error Command failed with exit code|error: Recipe `\S++ failed|(?:mise )?ERROR task failed|rake aborted!"
    r"|task: Failed to run task|evaluation failed :\("
)
_DECORATION = r"[^\w\n]*+"
_SUBJECT = r"(?:[\w-]++ ){0,3}?(?:tests?|checks?|assertions?|cases?|specs?)"
_PASS_MESSAGE = (
    rf"(?i:{_DECORATION}(?:\w++: )?(?:all {_SUBJECT} (?:have |are |were )?"
    r"(?:pass(?:ed|ing)?|ok|succeeded|successful|completed successfully)\b"
    rf"|(?:all|tests?) (?:pass(?:ed)?|ok){_DECORATION}$))|[^\n]{{0,20}}(?:所有|全部)[^\n未不没]{{0,12}}通过"
)
_LOOSE_PASS = (
    rf"(?i:{_DECORATION}(?:ok|pass(?:ed)?|success){_DECORATION}$"
    rf"|[^\n]*\b(?:tests?|checks?|validation|verification) passed{_DECORATION}$)"
)
_FAIL_MESSAGE = (
    rf"(?i:{_DECORATION}(?:some |[1-9][0-9]*+ )?{_SUBJECT} failed{_DECORATION}$)|{_DECORATION}测试(?:失败|未通过)"
)
_LOOSE_FAIL = (
    rf"{_DECORATION}(?:(?:Result: )?FAIL(?:ED|URES?)?\b(?!:? *+0\b)|AssertionError\b)|[^\n]*: Some tests failed\."
)
_CRASH = (
    r"Traceback \(most recent call last\)|error\[E[0-9]++\]"
    r"|BUILD FAILED in |\[INFO\] BUILD FAILURE|[^\n]*: error CS[0-9]"
)
_COUNTED = (
    r"(?:[^\w\n]|[A-Za-z ]++:)*+(?:[0-9]++ [a-z]++, )?"
    r"[0-9]++ (?:tests? )?(?:passed|failed)[,;| ]++[0-9]++ (?:passed|failed)"
)
_BARE_COUNT = (
    r"[^\w\n]*+(?:Tests?: ++)?[0-9]++ (?:tests? )?(?:passed|failed|failures?)(?:, [0-9]++ [a-z]++)*+[^\w\n]*+$"
)
_TOTAL_AND_FAILURES = (
    r"(?:Executed |(?:[0-9]++ (?:doctests?|propert(?:y|ies)), )++)?"
    r"([0-9]{1,9}) (?:tests?|specs?), (?:with )?([0-9]{1,9}) failures?"
)
_RATIO = r"(?i:(?:[^\w\n]|[a-z ]++:)*+([0-9]{1,9})/([0-9]{1,9}) (?:tests?|checks?|cases?) passed)"


def never_started(command: SimpleCommand, output: str, *, is_task: bool) -> list[Reading]:
    """The complaint of the shell, an interpreter or a task runner that what it was to run is not there."""
    wanted = {word.rpartition("/")[2] for word in command.words[: len(command.words) - len(command.argv) + 2]}
    known = {runner.commands[0].partition(" ")[0] for runner in known_runners() if runner.commands}
    missing = rf"{_NO_SUCH_PROGRAM}|[^\s:]++: No module named |[^\s:]++: can't open file |Could not open input file"
    refused = r"(?:\S*sh|env|timeout|sudo): [^\n]*: (?:No such file or directory|Permission denied)$"
    for match in lines(f"{missing}|{refused}", output):
        mentioned = {word.rpartition("/")[2] for word in re.findall(r"[\w./+-]++", match[0])}
        if (wanted - {"bash", "sh", "env"}) & mentioned or ": cd: " in match[0] or (is_task and mentioned & known):
            return [Reading("not_run", match[0].strip())]
    return sign("not_run", _NO_SUCH_TASK, output) if is_task or command.words[0] in ("npx", "uv") else []


def does_nothing(output: str) -> list[Reading]:
    """npm shows the script that it runs, and so gives away one that only prints."""
    scripts = lines(r"> \S*@\S++ \S++\n> ([^\n]++)", output)
    idle = [re.fullmatch(r"true|:|exit 0|echo [^&|;]*+(?:&& exit 0)?", script[1]) for script in scripts]
    return [Reading("not_run", f"the script is only `{scripts[-1][1]}`")] if idle and all(idle) else []


def task_failed(output: str) -> list[Reading]:
    return sign("failed", _TASK_FAILED, output)


def crashed(output: str) -> list[Reading]:
    return sign("failed", _CRASH, output)


def own_verdict(output: str) -> list[Reading]:
    """A pass or fail message that speaks of tests or checks, and so can be taken from any program."""
    if found := lines(_COUNTED, output):
        return [_counted(found[-1][0])]
    if found := lines(_RATIO, output):
        passed, total = map(int, found[-1].groups())
        return [counts(found[-1][0], passed, max(total - passed, 0))]
    said = sign("failed", _FAIL_MESSAGE, output) + sign("passed", _PASS_MESSAGE, output)
    return said if len(said) < 2 else [Reading("unclear", "the output has both a pass and a fail message")]


def bare_counts(output: str) -> list[Reading]:
    """`3 passed` on a line of its own. This and the loose signs count only from a command known to run tests."""
    if found := lines(_TOTAL_AND_FAILURES, output):
        total, failed = map(int, found[-1].groups())
        seen = tally(found[-1][0])
        total += seen["doctest"] + seen["doctests"] + seen["property"] + seen["properties"]
        return [counts(found[-1][0], total - failed, failed)]
    return [_counted(", ".join(match[0].strip() for match in found))] if (found := lines(_BARE_COUNT, output)) else []


def loose_pass(output: str) -> list[Reading]:
    return sign("passed", _LOOSE_PASS, output)


def loose_fail(output: str) -> list[Reading]:
    return sign("failed", _LOOSE_FAIL, output)


def _counted(text: str) -> Reading:
    seen = tally(re.sub(r" tests? ", " ", text))
    return counts(text, seen["passed"], seen["failed"] + seen["failure"] + seen["failures"], seen["skipped"])
