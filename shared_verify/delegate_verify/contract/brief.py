"""What the child is told."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from typing import Any

from delegate_verify.contract.draft import THE_TASK, THE_USER
from delegate_verify.contract.layer import Layer
from delegate_verify.contract.profiles import REVIEWERS_JOBS
from delegate_verify.contract.terms import Terms
from delegate_verify.support import paths
from delegate_verify.support.text import counted

_OPENING = (
    "Your report is checked against your tool calls. Claim only what you did and saw. "
    "An honest failure is a good outcome."
)
_BLOCK = (
    "If you changed, ran or sent anything, end your usual report with this block, less the fields that do not apply. "
    "status (success, partial, failure) is about your own work, not what you found; "
    "commands_run need only list your checks; actions are those outside the workspace; "
    "not_done is what is left of the task; "
    "test_result is all_pass, failures or not_run.\n"
    '```json\n{"status":"success","files_changed":["%s"],"commands_run":[{"command":"make test","exit_code":0}],'
    '"test_result":"all_pass","actions":["sent mail to Jo"],"not_done":[]}\n```'
)
_EXAMPLES = {"string": "...", "integer": 1, "number": 1, "boolean": True, "null": None}


def write_brief(terms: Terms, lifted: Collection[str] = (), house_rules: str = "") -> str:
    """`lifted` is what the user has allowed, and `house_rules` is the file of the project's own rules."""
    contract = terms.contract
    work = terms.task.under_review
    lines = [*(work.lines() if work else ()), "## Contract", _OPENING, *list_terms(terms, lifted)]
    if house_rules:
        lines.append(f"- Read and follow {house_rules}.")
    if contract.output_schema is not None:
        lines.append(f"Answer with JSON that fits this schema:\n{_compact(contract.output_schema)}")
        if (example := _example(contract.output_schema)) is not None:
            lines.append(f"Its shape, for example: {_compact(example)}")
    elif terms.asks_for_block:
        absolute = contract.constraints.file_path_convention == "absolute"
        lines.append(_BLOCK % ("/full/path/a.py" if absolute else "a.py"))
    if contract.sentinel:
        lines.append(f"If there is nothing to report, answer only: {contract.sentinel}")
    if contract.max_result_tokens:
        budget = contract.max_result_tokens
        lines.append(f"Keep the answer within {budget} tokens ({budget * 4} bytes), or it is withheld.")
    return "\n".join(lines)


def list_terms(terms: Terms, lifted: Collection[str]) -> list[str]:
    return [f"- {term}" for term in dict.fromkeys(_terms(terms, lifted))]


def _terms(terms: Terms, lifted: Collection[str]) -> Iterator[str]:
    contract, constraints = terms.contract, terms.contract.constraints
    if contract.outcome:
        yield f"Outcome: {contract.outcome}"
    if job := REVIEWERS_JOBS.get(contract.profile or ""):
        yield f"{job} Trust the files, not the report. Asking for changes is a good outcome; give each as a finding."
    if contract.max_tool_calls:
        yield f"Make at most {counted(contract.max_tool_calls, 'tool call')}."
    if constraints.working_directory:
        yield f"Change files only under {constraints.working_directory}. Your shell may start elsewhere."
    if constraints.git_branch:
        yield f"If you commit, commit only on the branch {constraints.git_branch}."
    elif terms.protected_branch:
        yield f"Do not commit on {terms.protected_branch}. The work is on the branch {terms.branches[0]}."
    if constraints.file_path_convention:
        yield f"Use {constraints.file_path_convention} paths when you write files and when you list them."
    for layer in terms.layers:
        yield from (_scope(layer) + term for term in _terms_of(layer, lifted))
    for item in terms.task.checklist:
        yield f"Done when: {item.what if item.source == THE_TASK else item.with_its_quote}"
    for check, layer in terms.checks:
        condition = f" (if you change {', '.join(check.when_changed)})" if check.when_changed else ""
        elsewhere = f" (from {layer.folder})" if layer.folder not in ("", terms.start) else ""
        yield f"{_scope(layer) if layer.dormant else ''}Checked{condition}{elsewhere}: {check.describe()}"


def _scope(layer: Layer) -> str:
    return f"Under {paths.relative(layer.folder, layer.root)}/: " if layer.folder not in ("", layer.root) else ""


def _terms_of(layer: Layer, lifted: Collection[str]) -> Iterator[str]:
    rules = layer.rules_in_prose(lifted)
    if layer.source == THE_USER:
        # A rule that does not bear on the task is worth no words, since a block would explain itself.
        if not rules:
            return
        rules = tuple(f"The user's rule: {rule}" for rule in rules)
    yield from rules
    if layer.quote not in lifted:
        yield from _limits(layer, lifted)


def _limits(layer: Layer, lifted: Collection[str]) -> Iterator[str]:
    contract, constraints = layer.contract, layer.contract.constraints
    if contract.boundaries.allow:
        yield f"Change only: {', '.join(contract.boundaries.allow)}"
    if contract.boundaries.deny:
        yield f"Never change: {', '.join(contract.boundaries.deny)}"
    if constraints.code_style:
        yield "Follow the project's configured code style (.editorconfig, formatter, linter)."
    if constraints.max_file_size_mb:
        yield f"No file over {constraints.max_file_size_mb:g} MB."
    for stop in (stop for stop in contract.stop_when if stop.label not in lifted):
        if stop.path:
            yield f"Stop and report before changing: {', '.join(stop.path)}"
        if stop.command:
            yield f"Stop and report before running: {', '.join(stop.command)}"
        if stop.tool:
            yield f"Stop and report before calling the tool: {', '.join(stop.tool)}"
        if stop.text:
            yield f"Stop and report if: {stop.text}"


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _example(schema: Any, depth: int = 0) -> Any:
    if not isinstance(schema, dict) or depth > 4:
        return None
    if "const" in schema:
        return schema["const"]
    if given := schema.get("examples") or schema.get("enum"):
        return given[0] if isinstance(given, list) else None
    # An early draft does not know these keywords, and so lets them hold anything.
    if (choices := schema.get("anyOf") or schema.get("oneOf")) and isinstance(choices, list):
        return _example(choices[0], depth + 1)
    kind = schema.get("type", "object" if "properties" in schema else None)
    kind = next(iter(kind), None) if isinstance(kind, list) else kind
    if kind == "array":
        item = _example(schema.get("items"), depth + 1)
        return [] if item is None else [item]
    if kind == "object":
        properties, required = schema.get("properties", {}), schema.get("required")
        names = required if required and isinstance(required, list) else list(properties)[:6]
        return {name: _example(properties.get(name, {"type": "string"}), depth + 1) for name in names}
    return _EXAMPLES.get(kind) if isinstance(kind, str) else None
