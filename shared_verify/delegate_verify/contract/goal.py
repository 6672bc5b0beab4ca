"""Turns a goal in free text into a contract. Text becomes a check only where it is plainly a command or a path."""

from __future__ import annotations

import re
import shlex
from itertools import chain
from typing import Any

from pydantic import BaseModel

from delegate_verify import limits
from delegate_verify.contract.model import Contract
from delegate_verify.events import Text
from delegate_verify.runners.recognise import recognise
from delegate_verify.shell import SimpleCommand, parse
from delegate_verify.support.filenames import is_path

FIELDS = ("outcome", "verification", "constraints", "boundaries", "stop_when")

# A line break, a semicolon outside backticks, or the end of a sentence.
_CLAUSE_END = re.compile(r"\n|;(?=(?:[^`]*`[^`]*`)*[^`]*$)|\. (?=[A-Z])")
# The last character of "tests pass.", but not of "ruff check .", where it is an operand.
_FULL_STOP = re.compile(r"(?<=[^\s./])\.$")
# A colon with a bulleted list beneath it.
_LIST = re.compile(r":(?:[ \t]*\n[ \t]*[-*] +.+)+")
_BULLET = re.compile(r"[-*] +(.+)")
_IN_BACKTICKS = re.compile(r"`([^`]+)`")
# "run make test, and it must pass"
_MUST_SUCCEED = re.compile(
    r"(?i)(?:run:? )?(?P<command>.+?)"
    r"(?:,? (?:and it )?(?:must |should )?"
    r"(?:pass(?:es)?|succeeds?|is green|exits?(?: with)?(?: code)? (?:0|zero)))?"
)
# "the file notes.md must exist"
_MUST_EXIST = re.compile(r"(?i)(?:the file )?`?(?P<path>[^\s`]+)`?(?: (?:must |should )?(?:exists?|is written))?")
# The words before the path in "only change files in src/".
_CONFINES = re.compile(r"(?i)(?:only |stay |(?:change|edit|touch|modify|work|files?|in|inside|within|under) )*")
# The words before the path in "never touch anything in prod/".
_FORBIDS = re.compile(r"(?i)(?:do not|don't|never) (?:change|edit|touch|modify) (?:anything )?(?:in |under )?")
# The words before the command in "ask me before running `git push`".
_ASK_BEFORE = re.compile(r"(?i)(?:(?:stop|ask(?: me)?) )?(?:before )?(?:running|changing|editing|touching)? ?")
# What is left of "run `make lint`, then `make test`" without its commands.
_ONLY_JOINING_WORDS = re.compile(r"(?i)(?:\W|run|and|then)*")
_SAYS_IT_PASSES = re.compile(
    r"(?i)\b(?:pass(?:es|ing)?|succeeds?|green|clean(?:ly)?|exits?(?: with)?(?: code)? (?:0|zero))\b"
)
_SAYS_OTHERWISE = re.compile(r"(?i)\b(?:fails?|not|never|no longer|unless|except|if|or)\b|n't")
_PLAIN_WORD = re.compile(r"[A-Za-z]+")
_LIST_SEPARATOR = re.compile(r",? (?:and|or) |, ?| ")
# "src/", "docs/**" or "*.md"
_FOLDER_OR_GLOB = re.compile(r"[\w.*-]+/(?:[\w./*-]*[*/])?|\*\.\w+")
_OPTIONS_WITHOUT_A_VALUE = ("-q", "-v", "-x")


class Goal(BaseModel):
    """What a user says that done means. Every field is free text."""

    text: Text = ""
    outcome: Text = ""
    verification: Text = ""
    constraints: Text = ""
    boundaries: Text = ""
    stop_when: Text = ""
    subgoals: tuple[Text, ...] = ()


def contract_of(goal: Goal) -> Contract:
    """Returns the contract that a goal's free text amounts to.

    What is not plainly a command or a path stays prose, which the agent is told and the judge checks.
    """
    clauses = [clause for text in (goal.verification, *goal.subgoals) for clause in _split_into_clauses(text)]
    checks = []
    outcomes = [goal.outcome.strip()]
    for clause in dict.fromkeys(clauses):
        found = _checks_in(clause)
        checks += found
        if not _is_fully_checked(clause, found):
            outcomes.append(clause)
    boundaries, boundaries_in_prose = _read_boundaries(goal.boundaries)
    stops = [_read_stop(clause) for clause in _split_into_clauses(goal.stop_when)]
    fields: dict[str, Any] = {
        "outcome": "; ".join(filter(None, outcomes)),
        "verify": checks[: limits.CHECKS],
        "stop_when": stops[: limits.CHECKS],
        "boundaries": boundaries,
        "constraints": [*_split_into_clauses(goal.constraints), *boundaries_in_prose],
    }
    return Contract.model_validate({name: value for name, value in fields.items() if value})


def _read_boundaries(text: str) -> tuple[dict[str, list[str]], list[str]]:
    """Returns the `allow` and `deny` patterns in a goal's boundaries, and the clauses that stay prose."""
    # A bulleted list takes its sense from the line above it, so the two are joined.
    text = _LIST.sub(lambda bullets: " " + ", ".join(_BULLET.findall(bullets[0])), text)
    clauses = _split_into_clauses(text)
    allowed: dict[str, list[str]] = {}
    denied: dict[str, list[str]] = {}
    for clause in clauses:
        if _FORBIDS.match(clause):
            denied[clause] = _as_paths(_FORBIDS.sub("", clause, count=1))
        else:
            allowed[clause] = _as_paths(_CONFINES.sub("", clause, count=1).removesuffix(" only"))
    if not all(allowed.values()):
        # A clause in prose may allow more than the paths do, so no `allow` list can be enforced.
        allowed = {}
    patterns = {"allow": list(chain(*allowed.values())), "deny": list(chain(*denied.values()))}
    paths_by_clause = allowed | denied
    prose = [clause for clause in clauses if not paths_by_clause.get(clause)]
    return {side: paths for side, paths in patterns.items() if paths}, prose


def _split_into_clauses(text: str) -> list[str]:
    """Splits a goal's field into lines, sentences and list items, each of which becomes a check, a limit or prose."""
    parts = (part.strip().removeprefix("- ") for part in _CLAUSE_END.split(text[: limits.GOAL_CHARS]))
    return [_FULL_STOP.sub("", part) for part in parts if part]


def _checks_in(clause: str) -> list[dict[str, str]]:
    """Returns the `verify` entries for a clause that plainly names a file to exist or commands to pass."""
    if path := _required_file(clause):
        return [{"type": "file", "path": path}]
    commands = [command for command in _required_commands(clause) if len(command) <= limits.COMMAND_CHARS]
    return [{"type": "command", "command": command} for command in commands]


def _required_file(clause: str) -> str | None:
    """Returns the path in a clause such as "notes.md exists", or None. A bare script is a command, and gives None."""
    match = _MUST_EXIST.fullmatch(clause)
    if match is None or not is_path(match["path"]):
        return None
    return None if _is_a_command(clause.strip("`"), is_set_off=False) else match["path"]


def _required_commands(clause: str) -> list[str]:
    """Returns the commands that a clause says must succeed, with or without backticks around them."""
    if _IN_BACKTICKS.search(clause):
        return _required_commands_in_backticks(clause)
    if _has_the_shape_of_a_command(clause):
        return [clause]
    match = _MUST_SUCCEED.fullmatch(clause)
    if match and _is_a_command(match["command"], is_set_off=False):
        return [match["command"]]
    return []


def _required_commands_in_backticks(clause: str) -> list[str]:
    """Returns the commands in backticks, if the words around them say nothing or say that they must pass."""
    words = _IN_BACKTICKS.sub("", clause)
    if _ONLY_JOINING_WORDS.fullmatch(words):
        is_set_off = True
    elif _SAYS_IT_PASSES.search(words) and not _SAYS_OTHERWISE.search(words):
        is_set_off = _is_only_a_command(clause)
    else:
        return []
    return [span for span in _IN_BACKTICKS.findall(clause) if _is_a_command(span, is_set_off=is_set_off)]


def _is_fully_checked(clause: str, checks: list[dict[str, str]]) -> bool:
    """True if the checks that were made from a clause cover all that it asks, so that the judge need not read it."""
    if not checks:
        return False
    if checks[0]["type"] == "file" or "`" not in clause:
        return True
    return _is_only_a_command(clause)


def _is_only_a_command(clause: str) -> bool:
    """True for a clause such as "`make test` passes", which holds one command in backticks and no other demand."""
    match = _MUST_SUCCEED.fullmatch(clause)
    return bool(match and _IN_BACKTICKS.fullmatch(match["command"]))


def _is_a_command(text: str, *, is_set_off: bool) -> bool:
    """True if a piece of a goal is surely a shell command, and so may become a required check or a stop.

    `is_set_off` means that it stands in backticks with no other demand beside it. Any program with an argument will
    then do. Otherwise it must be a known runner or a script.
    """
    commands = parse(text).commands
    if not commands or not text.isascii():
        return False
    begins_a_sentence = text[0].isupper() and "=" not in text.split()[0]
    if begins_a_sentence:
        return False
    first = commands[0]
    if not _is_a_runner_or_script(first):
        return is_set_off and len(first.argv) > 1 and first.argv[0][0].isalpha()
    return is_set_off or not any(map(_ends_in_prose, commands))


def _is_a_runner_or_script(command: SimpleCommand) -> bool:
    """True for a project's script or a known runner, the sign that text in a goal is a command to require."""
    if command.program.startswith(("./", "bin/", "scripts/")) or command.program.endswith(".sh"):
        return True
    job = recognise(command)
    if job is None:
        return False
    return bool(job.kinds or job.catch_all) or any(map(is_path, command.argv[1:]))


def _has_the_shape_of_a_command(text: str) -> bool:
    """True if a goal's clause looks like a command, as "test -f out.csv" does, and so becomes a required check.

    An option must follow the program, and the last of one or two operands must be more than a plain word.
    """
    words = text.split()
    if len(words) < 2:
        return False
    if not words[0].islower() or not words[1].startswith("-"):
        return False
    operands = [word for word in words[1:] if not word.startswith("-")]
    are_plain = [bool(_PLAIN_WORD.fullmatch(word)) for word in operands]
    return are_plain in ([False], [True, False])


def _ends_in_prose(command: SimpleCommand) -> bool:
    """True if a goal's words end in prose, as "mypy clean" does and "cargo test" does not, and so are not run."""
    words = list(command.argv)
    while len(words) > 1 and not _PLAIN_WORD.fullmatch(words[-1]):
        words.pop()
    if len(words) == 1 or _ends_in_an_options_value(words):
        return False
    job = recognise(command)
    if job is None:
        return True
    words_in_a_task = 3 if words[1] == "run" else 2  # "npm run lint", "make lint"
    if job.role == "task" and len(words) <= words_in_a_task:
        return False
    if not job.kinds:
        return True
    # The word is prose if the runner is still recognised without it.
    shorter = parse(shlex.join(words[:-1])).commands
    return bool(shorter) and recognise(shorter[0]) is not None


def _ends_in_an_options_value(words: list[str]) -> bool:
    """True if a goal's command ends in an option's value, as `pytest -k smoke` does, so the last word is no prose."""
    if len(words) < 3:
        return False
    return words[-2].startswith("-") and words[-2] not in _OPTIONS_WITHOUT_A_VALUE


def _as_paths(text: str) -> list[str]:
    """Returns the paths and globs for a goal's boundary or stop, or an empty list if the text holds anything else."""
    words = [word.strip("`") for word in _LIST_SEPARATOR.split(text) if word]
    are_paths = all(is_path(word) or _FOLDER_OR_GLOB.fullmatch(word) for word in words)
    return words if are_paths else []


def _read_stop(clause: str) -> dict[str, Any]:
    """Returns the `stop_when` entry for a clause: its paths, its command in backticks, or else its prose."""
    rest = _ASK_BEFORE.sub("", clause, count=1)
    if paths := _as_paths(rest):
        return {"path": paths}
    command = _IN_BACKTICKS.fullmatch(rest)
    if command and _is_a_command(command[1], is_set_off=True):
        return {"command": command[1]}
    return {"text": clause}
