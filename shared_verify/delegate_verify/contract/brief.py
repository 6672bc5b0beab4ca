"""Writes the brief, which tells the child what it will be held to."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from typing import Any

from delegate_verify.contract.check import WrittenCheck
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
_DEEPEST_EXAMPLE = 4
_MOST_OPTIONAL_FIELDS = 6


def write_brief(terms: Terms, lifted: Collection[str] = (), house_rules: str = "") -> str:
    """Returns the text that is added to the child's task: its terms, and the form that its answer must take.

    `lifted` holds the rules that the user has set aside with `/verify allow`, and `house_rules` is the path of a
    file such as AGENTS.md.
    """
    lines: list[str] = []
    if terms.task.under_review:
        lines += terms.task.under_review.lines()
    lines += ["## Contract", _OPENING, *list_terms(terms, lifted)]
    if house_rules:
        lines.append(f"- Read and follow {house_rules}.")
    lines += _describe_the_answer(terms)
    return "\n".join(lines)


def _describe_the_answer(terms: Terms) -> Iterator[str]:
    """Yields the lines of the brief that say what shape and size the child's answer must have."""
    contract = terms.merged
    if contract.output_schema is not None:
        yield f"Answer with JSON that fits this schema:\n{_compact_json(contract.output_schema)}"
        example = _example_of(contract.output_schema)
        if example is not None:
            yield f"Its shape, for example: {_compact_json(example)}"
    elif not terms.is_loose:
        wants_absolute_paths = contract.constraints.file_path_convention == "absolute"
        yield _BLOCK % ("/full/path/a.py" if wants_absolute_paths else "a.py")
    if contract.sentinel:
        yield f"If there is nothing to report, answer only: {contract.sentinel}"
    if budget := contract.max_result_tokens:
        yield f"Keep the answer within {budget} tokens ({budget * 4} bytes), or it is withheld."


def list_terms(terms: Terms, lifted: Collection[str]) -> list[str]:
    """Returns a Markdown bullet for each thing that the child must or must not do, with no repeats."""
    sentences = list(_describe_merged_values(terms))
    for layer in terms.layers:
        sentences += [_folder_prefix(layer) + sentence for sentence in _describe_layer(layer, lifted)]
    for item in terms.task.checklist:
        sentences.append(f"Done when: {item.what if item.source == THE_TASK else item.with_its_quote}")
    sentences += [_describe_check(check, layer, terms.start) for check, layer in terms.checks]
    return [f"- {sentence}" for sentence in dict.fromkeys(sentences)]


def _describe_merged_values(terms: Terms) -> Iterator[str]:
    """Yields a sentence of the brief for each field that has a single value across all the inherited contracts."""
    contract, constraints = terms.merged, terms.merged.constraints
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


def _describe_check(check: WrittenCheck, layer: Layer, start: str) -> str:
    """Returns the brief's sentence for a check, with when it applies and, unless that is `start`, its folder."""
    label = "Checked"
    if layer.dormant:
        label = _folder_prefix(layer) + label
    if check.when_changed:
        label += f" (if you change {', '.join(check.when_changed)})"
    if layer.folder not in ("", start):
        label += f" (from {layer.folder})"
    return f"{label}: {check.describe()}"


def _folder_prefix(layer: Layer) -> str:
    """Returns "Under api/: " for a project file in the subfolder api, and "" for a layer that holds everywhere."""
    if layer.folder in ("", layer.root):
        return ""
    return f"Under {paths.relative(layer.folder, layer.root)}/: "


def _describe_layer(layer: Layer, lifted: Collection[str]) -> Iterator[str]:
    """Yields the brief's sentences for one inherited contract: its rules in prose, and then its limits."""
    rules = layer.rules_in_prose(lifted)
    if layer.source == THE_USER:
        # A user's rule that does not bear on this task has no prose. Its limits are left out too, to save tokens:
        # should a call ever be blocked by them, the refusal explains why.
        if not rules:
            return
        rules = tuple(f"The user's rule: {rule}" for rule in rules)
    yield from rules
    if layer.quote not in lifted:
        yield from _describe_limits(layer, lifted)


def _describe_limits(layer: Layer, lifted: Collection[str]) -> Iterator[str]:
    """Yields a sentence of the brief for each boundary, file constraint and `stop_when` entry of a layer."""
    contract, constraints = layer.contract, layer.contract.constraints
    if contract.boundaries.allow:
        yield f"Change only: {', '.join(contract.boundaries.allow)}"
    if contract.boundaries.deny:
        yield f"Never change: {', '.join(contract.boundaries.deny)}"
    if constraints.code_style:
        yield "Follow the project's configured code style (.editorconfig, formatter, linter)."
    if constraints.max_file_size_mb:
        yield f"No file over {constraints.max_file_size_mb:g} MB."
    for stop in contract.stop_when:
        if stop.label in lifted:
            continue
        if stop.path:
            yield f"Stop and report before changing: {', '.join(stop.path)}"
        if stop.command:
            yield f"Stop and report before running: {', '.join(stop.command)}"
        if stop.tool:
            yield f"Stop and report before calling the tool: {', '.join(stop.tool)}"
        if stop.text:
            yield f"Stop and report if: {stop.text}"


def _compact_json(value: Any) -> str:
    """Returns JSON with no spaces, to save tokens in the child's brief."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _example_of(schema: Any, depth: int = 0) -> Any:
    """Returns a small value in the shape of a JSON Schema, to show the child, or None if none can be made.

    The type of each keyword is checked, since early drafts of JSON Schema let unknown keywords hold anything.
    """
    if not isinstance(schema, dict) or depth > _DEEPEST_EXAMPLE:
        return None
    if "const" in schema:
        return schema["const"]
    if given := schema.get("examples") or schema.get("enum"):
        return given[0] if isinstance(given, list) else None
    for keyword in ("anyOf", "oneOf"):
        if choices := _list_under(schema, keyword):
            return _example_of(choices[0], depth + 1)
    kind = _type_of(schema)
    if kind == "array":
        item = _example_of(schema.get("items"), depth + 1)
        return [] if item is None else [item]
    if kind == "object":
        properties = schema.get("properties", {})
        names = _list_under(schema, "required") or list(properties)[:_MOST_OPTIONAL_FIELDS]
        return {name: _example_of(properties.get(name, {"type": "string"}), depth + 1) for name in names}
    return _EXAMPLES.get(kind)


def _list_under(schema: dict[str, Any], keyword: str) -> list[Any]:
    """Returns the list under a JSON Schema's keyword, such as `required`, or an empty one if it holds no list."""
    value = schema.get(keyword)
    return value if isinstance(value, list) else []


def _type_of(schema: dict[str, Any]) -> str:
    """Returns the first type that a JSON Schema allows, for the brief's example answer, or "" if it does not say."""
    if "type" not in schema:
        return "object" if "properties" in schema else ""
    types = _list_under(schema, "type") or [schema["type"]]
    return str(types[0])
