"""Checks `code_style` with .editorconfig, and with the project's formatter or linter where that is approved."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from delegate_verify.changes.site import Site
from delegate_verify.checks.constraints.editorconfig import EditorConfig
from delegate_verify.checks.context import Context
from delegate_verify.checks.recorded_command import summary_of
from delegate_verify.checks.scope import layers_in_force
from delegate_verify.errors import UndecidableError
from delegate_verify.events import Event
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.shell.approval import pattern_words
from delegate_verify.support import paths
from delegate_verify.support.text import listed

_MOST_FILES = 200
_WEB = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx")
_REWRITES_FILES = frozenset({"--fix", "--write", "-w", "-i", "-a", "-A", "--autocorrect", "--fix-only"})


class _Tool(NamedTuple):
    """A formatter or linter that can check files without rewriting them."""

    words: tuple[str, ...]
    """The program, and what makes it check rather than rewrite."""
    suffixes: tuple[str, ...]
    configured_by: tuple[str, ...]
    """Files of its own, or `file:text` for a section of a shared file. Empty for a tool that needs none."""
    lists_offenders: bool = False
    """True if it exits with 0 in any case, and prints the files that fail."""


_RUFF = ("ruff.toml", ".ruff.toml", "pyproject.toml:[tool.ruff")
_TOOLS = (
    _Tool(("ruff", "check"), (".py", ".pyi"), _RUFF),
    _Tool(("ruff", "format", "--check"), (".py", ".pyi"), _RUFF),
    _Tool(("black", "--check"), (".py", ".pyi"), ("pyproject.toml:black", ".pre-commit-config.yaml:black")),
    _Tool(("flake8",), (".py",), (".flake8", "setup.cfg:[flake8]", "tox.ini:[flake8]")),
    _Tool(("eslint",), _WEB, ("package.json:eslint",)),
    _Tool(("prettier", "--check"), (*_WEB, ".css", ".json"), (".prettierrc", "package.json:prettier")),
    _Tool(("biome", "check"), _WEB, ("biome.json", "biome.jsonc")),
    _Tool(("gofmt", "-l"), (".go",), (), lists_offenders=True),
    _Tool(("rustfmt", "--check"), (".rs",), ()),
    _Tool(("rubocop",), (".rb",), (".rubocop.yml",)),
    _Tool(("clang-format", "--dry-run", "--Werror"), (".c", ".cc", ".cpp", ".h", ".hpp"), (".clang-format",)),
)


def check_style(context: Context) -> Iterator[Outcome]:
    """Yields whether the changed files follow the project's style, or a note if nothing can check them."""
    layers = [layer for layer in layers_in_force(context) if layer.contract.constraints.code_style]
    kept = [change.path for change in context.changed if change.kind != "deleted"]
    changed = [path for path in kept if any(layer.covers(path) for layer in layers)]
    if not changed:
        return
    site = context.site
    if site is None:
        yield Outcome(Verdict.UNVERIFIED, "code_style", "", "The changed files could not be seen")
        return
    files = [path for path in changed if paths.is_within(path, site.root)]
    outcomes = list(_check_editorconfig(context, site, files[:_MOST_FILES]))
    for tool in _TOOLS:
        outcomes += _run_tool(context, site, tool, files[:_MOST_FILES])
    if len(files) > _MOST_FILES:
        outcomes.append(Outcome(Verdict.UNVERIFIED, "code_style", "", f"Only {_MOST_FILES} changed files were read"))
    if not outcomes:
        yield Outcome(
            Verdict.UNVERIFIED, "code_style", "", "No .editorconfig rule or approved linter covers the changes"
        )
    yield from outcomes


def _check_editorconfig(context: Context, site: Site, files: list[str]) -> Iterator[Outcome]:
    """Yields whether the files follow .editorconfig, or nothing if no rule of it applies to them."""
    config = EditorConfig(site)
    problems = {context.show(path): config.problems(path) for path in files}
    checked = [name for name, found in problems.items() if found is not None]
    if broken := {name: found for name, found in problems.items() if found}:
        reason = "; ".join(f"{name} breaks .editorconfig: {listed(broken[name], 3)}" for name in list(broken)[:5])
        names = listed(broken)
        yield Outcome(Verdict.SHORT, "code_style.editorconfig", names, reason, f"Make {names} follow .editorconfig.")
    elif checked:
        yield Outcome(Verdict.PASSED, "code_style.editorconfig", listed(checked))


def _run_tool(context: Context, site: Site, tool: _Tool, files: list[str]) -> Iterator[Outcome]:
    """Runs a linter on the files of its language and yields the result, if it is approved and the project uses it."""
    names = [context.show(path) for path in files if path.endswith(tool.suffixes)]
    if not names:
        return
    for words in _approved_commands(context, tool):
        if not _is_configured(site, tool):
            return
        if rerun := site.rerun(shlex.join([*words, *names]), site.root):
            yield _judge_run(tool, " ".join(words), names, rerun.event)
            return


def _judge_run(tool: _Tool, program: str, names: list[str], run: Event) -> Outcome:
    """Returns whether a linter's run accepts the named files."""
    listed_offenders = tool.lists_offenders and run.output.strip()
    if run.exit_code is None:
        verdict, reason = Verdict.UNVERIFIED, f"`{program}` timed out"
    elif run.exit_code or listed_offenders:
        verdict, reason = Verdict.SHORT, f"`{program}` rejects {listed(names)}{summary_of(run)}"
    else:
        verdict, reason = Verdict.PASSED, ""
    fix = f"Make `{run.command}` pass."
    return Outcome(verdict, "code_style.tool", program, reason, fix, "rerun", output=run.output)


def _approved_commands(context: Context, tool: _Tool) -> Iterator[tuple[str, ...]]:
    """Yields each command that `allow_commands` permits for checking files with the tool, adding its check options."""
    program, *checking_words = tool.words
    for words, takes_paths in map(pattern_words, context.contract.approvals.patterns):
        if not takes_paths or not _REWRITES_FILES.isdisjoint(words):
            continue
        base_names = [word.rpartition("/")[2] for word in words]
        if program not in base_names:
            continue
        if set(checking_words) <= set(words):
            yield words
        elif base_names[-1] == program:
            yield (*words, *checking_words)


def _is_configured(site: Site, tool: _Tool) -> bool:
    """True if the project has settings for the tool. One that the user approved everywhere may not be in use here."""
    for marker in tool.configured_by:
        name, _, text = marker.partition(":")
        try:
            if text in site.files.text(paths.join(site.root, name)):
                return True
        except UndecidableError:
            continue
    return not tool.configured_by
