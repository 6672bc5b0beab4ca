"""The text of the project file that `init` writes.

In the examples, a line that begins with `##` explains, and one that begins with `# ` works once that is removed.
"""

from __future__ import annotations

import json
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from delegate_verify.contract.toolchains import Toolchain

SCHEMA_FILE = ".delegate-verify.schema.json"

_SCHEMA_LINE = f"# yaml-language-server: $schema={SCHEMA_FILE}\n"
_ACTING_TOOLS = '["*send*", "*delete*", "*pay", "*pay_*", "*create_payment*"]'
ERRANDS = f"""\
{_SCHEMA_LINE}\
## Rules for every subagent that is started in this folder. None is on yet: to turn one on, remove
## the "# " before its lines. `delegate-verify explain` then shows what holds.

## Ask me before a tool that sends, deletes or pays. Use your own tools' names; * stands for any text.
# stop_when:
#   - {{tool: {_ACTING_TOOLS}}}

## Folders to leave alone.
# boundaries: {{deny: [Taxes/, Photos/]}}

## Rules in your own words. The subagent is told them, and a model checks its work against them.
# constraints:
#   - Never book anything before 9:00.
#   - Never pay more than the invoice says.

## What a file must be like whenever a subagent has changed it.
# verify:
#   - {{type: file, path: expenses.csv, format: csv, when_changed: [expenses.csv]}}
#   - {{type: count, path: quotes.csv, min: 3, when_changed: [quotes.csv]}}

## Rules for every folder go under `contract:` in the settings. Saying a rule in the chat works too.
"""
"""The whole file for a folder that holds no code project."""

_OPENING = """\
## Every subagent that works here starts from this contract. `delegate-verify explain` shows the result.
"""
_BEFORE_THE_CHECKS = """
## Each must pass once a subagent has changed a matching file, so take out any that fails today.
## After `delegate-verify trust` they are run for it. Until then it is told to run them itself.
verify:
"""
_WITH_NO_CHECKS = """
## No test or lint command was found that works here. Add yours, then run `delegate-verify trust`.
# verify:
#   - {id: own-tests, command: make test, when_changed: ["src/**"]}
"""
_BEFORE_THE_PATTERNS = "\n## These may be run too, to settle a claim. A last * admits paths and test ids only.\n"
_EXAMPLES = f"""
# boundaries: {{deny: ["prod/**"]}}  # never changed
# constraints: [Never mail a customer.]  # rules in your own words
# stop_when:  # ask me first
#   - {{path: "migrations/**", command: "git push *"}}
#   - {{tool: {_ACTING_TOOLS}}}
"""


@dataclass
class DraftCheck:
    """A `command` check that `init` proposes."""

    id: str
    command: str
    when_changed: tuple[str, ...]
    problem: str = ""
    """Why the check would fail honest work here. With a problem it is written as a comment."""


def draft_checks(toolchains: Sequence[Toolchain]) -> list[DraftCheck]:
    """Returns a check for each command of the toolchains.

    A task runner's target, such as `make test`, stands for every language, and so replaces their own commands.
    """
    all_sources = tuple(pattern for toolchain in toolchains for pattern in toolchain.sources) or ("*", "!*.md")
    checks: dict[str, DraftCheck] = {}
    kinds_of_a_task_runner: set[str] = set()
    for toolchain in toolchains:
        for kind, command in toolchain.commands.items():
            if kind not in kinds_of_a_task_runner:
                check_id = f"{kind}-{toolchain.name}" if kind in checks else kind
                checks[check_id] = DraftCheck(check_id, command, toolchain.sources or all_sources)
        if not toolchain.sources:
            kinds_of_a_task_runner.update(toolchain.commands)
    return list(checks.values())


def file_for_code(checks: Sequence[DraftCheck], allowed_patterns: Sequence[str]) -> str:
    """Returns the whole project file for a code project: its checks, its `allow_commands`, and some examples."""
    has_a_usable_check = any(not check.problem for check in checks)
    parts = [_SCHEMA_LINE, _OPENING, _BEFORE_THE_CHECKS if has_a_usable_check else _WITH_NO_CHECKS]
    parts += map(_as_yaml, checks)
    if allowed_patterns:
        parts += [_BEFORE_THE_PATTERNS, f"allow_commands: {json.dumps(allowed_patterns)}\n"]
    return "".join([*parts, _EXAMPLES])


def _as_yaml(check: DraftCheck) -> str:
    """Returns a check as an entry of `verify`, or, if it has a problem, as a comment that says so."""
    # No command that a toolchain gives needs quotes as a YAML block value.
    entry = f"  - id: {check.id}\n    command: {check.command}\n    when_changed: {json.dumps(check.when_changed)}\n"
    if check.problem:
        return f"## Left out: {check.problem}.\n{textwrap.indent(entry, '# ')}"
    return entry
