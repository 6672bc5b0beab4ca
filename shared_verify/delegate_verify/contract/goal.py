"""A goal in free text, as a contract. Text becomes a check only where it is plainly a command or a path."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from delegate_verify import limits
from delegate_verify.contract.model import Contract
from delegate_verify.events import Text
from delegate_verify.runners.recognise import recognise
from delegate_verify.shell import SimpleCommand, parse
from delegate_verify.support.filenames import is_path

FIELDS = ("outcome", "verification", "constraints", "boundaries", "stop_when")

_CLAUSE_END = re.compile(r"\n|;(?=(?:[^`]*`[^`]*`)*[^`]*$)|\. (?=[A-Z])")
_LIST = re.compile(r":(?:[ \t]*\n[ \t]*[-*] +.+)+")
_CODE = re.compile(r"`([^`]+)`")
_MUST_SUCCEED = re.compile(
    r"(?i)(?:run:? )?(?P<command>.+?)"
    r"(?P<ending>,? (?:and it )?(?:must |should )?"
    r"(?:pass(?:es)?|succeeds?|is green|exits?(?: with)?(?: code)? (?:0|zero)))?"
)
_MUST_EXIST = re.compile(r"(?i)(?:the file )?`?(?P<path>[^\s`]+)`?(?: (?:must |should )?(?:exists?|is written))?")
_CONFINES = re.compile(r"(?i)(?:only |stay |(?:change|edit|touch|modify|work|files?|in|inside|within|under) )*")
_FORBIDS = re.compile(r"(?i)(?:do not|don't|never) (?:change|edit|touch|modify) (?:anything )?(?:in |under )?")
_BEFORE = re.compile(r"(?i)(?:(?:stop|ask(?: me)?) )?(?:before )?(?:running|changing|editing|touching)? ?")
_SAYS_IT_PASSES = re.compile(
    r"(?i)\b(?:pass(?:es|ing)?|succeeds?|green|clean(?:ly)?|exits?(?: with)?(?: code)? (?:0|zero))\b"
)
_SAYS_OTHERWISE = re.compile(r"(?i)\b(?:fails?|not|never|no longer|unless|except|if|or)\b|n't")
_PLAIN_WORD = re.compile(r"[A-Za-z]+")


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
    """What is not plainly a command or a path stays prose, which the agent is told and the judge can check."""
    clauses = [clause for text in (goal.verification, *goal.subgoals) for clause in _clauses(text)]
    checks = {clause: list(_checks(clause)) for clause in clauses}
    prose = [goal.outcome.strip(), *(clause for clause, found in checks.items() if not _is_all_checked(clause, found))]
    written: dict[str, Any] = {
        "outcome": "; ".join(filter(None, prose)),
        "verify": [check for found in checks.values() for check in found][: limits.CHECKS],
        "stop_when": list(map(_stop, _clauses(goal.stop_when)))[: limits.CHECKS],
    }
    boundaries, told = _boundaries(goal.boundaries)
    written |= {"boundaries": boundaries, "constraints": [*_clauses(goal.constraints), *told]}
    return Contract.model_validate({name: value for name, value in written.items() if value})


def _boundaries(text: str) -> tuple[dict[str, list[str]], list[str]]:
    """Returns the patterns, and what stays prose. Prose may widen what is allowed, so it voids `allow`."""
    # A list takes its sense from the line above it.
    clauses = _clauses(_LIST.sub(lambda found: " " + ", ".join(re.findall(r"[-*] +(.+)", found[0])), text))
    denied = {one: _paths(_FORBIDS.sub("", one, count=1)) for one in clauses if _FORBIDS.match(one)}
    allowed = {
        one: _paths(_CONFINES.sub("", one, count=1).removesuffix(" only")) for one in clauses if one not in denied
    }
    sides = {"allow": allowed if all(allowed.values()) else {}, "deny": denied}
    patterns = {side: [path for places in found.values() for path in places] for side, found in sides.items()}
    told = [one for one in clauses if not (sides["allow"] | denied).get(one)]
    return {side: paths for side, paths in patterns.items() if paths}, told


def _clauses(text: str) -> list[str]:
    parts = (part.strip().removeprefix("- ") for part in _CLAUSE_END.split(text[: limits.GOAL_CHARS]))
    # A full stop after a space or a dot is an operand, as in `ruff check .`.
    return [re.sub(r"(?<=[^\s./])\.$", "", part) for part in parts if part]


def _checks(clause: str) -> Iterator[dict[str, str]]:
    file = _MUST_EXIST.fullmatch(clause)
    if file and is_path(file["path"]) and not _is_a_command(clause.strip("`"), is_set_off=False):
        yield {"type": "file", "path": file["path"]}
        return
    if spans := _CODE.findall(clause):
        words = _CODE.sub("", clause)
        is_bare = re.fullmatch(r"(?i)(?:\W|run|and|then)*", words)
        must_succeed = is_bare or (_SAYS_IT_PASSES.search(words) and not _SAYS_OTHERWISE.search(words))
        # Amid other words, only a known runner or a script is surely the thing that must pass.
        is_plain = bool(is_bare) or _is_only_a_command(clause)
        commands = [span for span in spans if must_succeed and _is_a_command(span, is_set_off=is_plain)]
    elif _has_the_shape_of_a_command(clause):
        commands = [clause]
    else:
        whole = _MUST_SUCCEED.fullmatch(clause)
        commands = [whole["command"]] if whole and _is_a_command(whole["command"], is_set_off=False) else []
    yield from ({"type": "command", "command": one} for one in commands if len(one) <= limits.COMMAND_CHARS)


def _is_all_checked(clause: str, checks: list[dict[str, str]]) -> bool:
    """Whether the clause asks for nothing beyond its checks."""
    return bool(checks) and ("`" not in clause or "path" in checks[0] or _is_only_a_command(clause))


def _is_only_a_command(clause: str) -> bool:
    whole = _MUST_SUCCEED.fullmatch(clause)
    return bool(whole and _CODE.fullmatch(whole["command"]))


def _is_a_command(text: str, *, is_set_off: bool) -> bool:
    """`is_set_off` means that it stands in backticks, with no other demand beside it."""
    commands = parse(text).commands
    if not commands or not text.isascii() or (text[0].isupper() and "=" not in text.split()[0]):
        return False
    first = commands[0]
    is_script = first.program.startswith(("./", "bin/", "scripts/")) or first.program.endswith(".sh")
    job = recognise(first)
    is_known = is_script or bool(job and (job.kinds or job.catch_all or any(map(is_path, first.argv[1:]))))
    if is_set_off:
        return is_known or (len(first.argv) > 1 and first.argv[0][0].isalpha())
    return is_known and not any(map(_goes_on_in_plain_words, commands))


def _has_the_shape_of_a_command(text: str) -> bool:
    """Returns whether an option follows the program, and one operand that is no plain word ends the line."""
    words = text.split()
    operands = [word for word in words[1:] if not word.startswith("-")]
    are_plain = [bool(_PLAIN_WORD.fullmatch(word)) for word in operands]
    has_an_option_first = len(words) > 1 and words[0].islower() and words[1].startswith("-")
    return has_an_option_first and are_plain in ([False], [True, False])


def _goes_on_in_plain_words(command: SimpleCommand) -> bool:
    """Returns whether a word is neither an option, a path, nor needed to name the job, as in "mypy clean"."""
    words = list(command.argv)
    while len(words) > 1 and not _PLAIN_WORD.fullmatch(words[-1]):
        words.pop()
    if len(words) == 1 or (len(words) > 2 and words[-2].startswith("-") and words[-2] not in ("-q", "-v", "-x")):
        return False
    shorter = parse(shlex.join(words[:-1])).commands
    whole, without = recognise(command), recognise(shorter[0]) if shorter else None
    is_a_task = bool(whole and whole.role == "task") and len(words) <= (3 if words[1] == "run" else 2)
    return not is_a_task and not (whole and whole.kinds and without is None)


def _paths(text: str) -> list[str]:
    """Returns the paths, if the text is nothing but a list of them."""
    words = [word.strip("`") for word in re.split(r",? (?:and|or) |, ?| ", text) if word]
    are_paths = all(is_path(word) or re.fullmatch(r"[\w.*-]+/(?:[\w./*-]*[/*])?|\*\.\w+", word) for word in words)
    return words if are_paths else []


def _stop(clause: str) -> dict[str, Any]:
    rest = _BEFORE.sub("", clause, count=1)
    if places := _paths(rest):
        return {"path": places}
    if (command := _CODE.fullmatch(rest)) and _is_a_command(command[1], is_set_off=True):
        return {"command": command[1]}
    return {"text": clause}
