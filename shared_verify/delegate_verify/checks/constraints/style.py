"""`code_style: project-configured`: .editorconfig, and the project's formatter or linter where it is approved."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from delegate_verify.changes.site import Site
from delegate_verify.checks.constraints.editorconfig import EditorConfig
from delegate_verify.checks.context import Context
from delegate_verify.checks.recorded_command import summary_of
from delegate_verify.errors import UndecidableError
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.shell.approval import pattern_words
from delegate_verify.support import paths
from delegate_verify.support.text import listed

_MOST_FILES = 200
_WEB = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx")
_REWRITES_FILES = frozenset({"--fix", "--write", "-w", "-i", "-a", "-A", "--autocorrect", "--fix-only"})


class _Tool(NamedTuple):
    words: tuple[str, ...]
    """The program, and what makes it check rather than rewrite."""
    suffixes: tuple[str, ...]
    configured_by: tuple[str, ...]
    """Files of its own, or `file:text` for a section of a shared file. Empty for a tool that needs none."""
    lists_offenders: bool = False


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
    layers = [layer for layer in context.layers_in_force if layer.contract.constraints.code_style]
    kept = [change.path for change in context.changed if change.kind != "deleted"]
    changed = [path for path in kept if any(layer.covers(path) for layer in layers)]
    if not changed:
        return
    if (site := context.site) is None:
        yield Outcome(Verdict.UNVERIFIED, "code_style", "", "the changed files are not in the record")
        return
    files = [path for path in changed if paths.is_within(path, site.root)]
    outcomes = [*_editorconfig(context, site, files[:_MOST_FILES]), *_tools(context, site, files[:_MOST_FILES])]
    if len(files) > _MOST_FILES:
        outcomes.append(Outcome(Verdict.UNVERIFIED, "code_style", "", f"only {_MOST_FILES} changed files were read"))
    nothing = Outcome(
        Verdict.UNVERIFIED, "code_style", "", "no .editorconfig rule or approved linter covers the changes"
    )
    yield from outcomes or [nothing]


def _editorconfig(context: Context, site: Site, files: list[str]) -> Iterator[Outcome]:
    config = EditorConfig(site)
    problems = {context.show(path): found for path in files if (found := config.problems(path)) is not None}
    if broken := {name: found for name, found in problems.items() if found}:
        reason = "; ".join(f"{name} breaks .editorconfig: {listed(broken[name], 3)}" for name in list(broken)[:5])
        names = listed(broken)
        yield Outcome(Verdict.SHORT, "code_style.editorconfig", names, reason, f"Make {names} follow .editorconfig.")
    elif problems:
        yield Outcome(Verdict.PASSED, "code_style.editorconfig", listed(problems))


def _tools(context: Context, site: Site, files: list[str]) -> Iterator[Outcome]:
    for tool in _TOOLS:
        names = [context.show(path) for path in files if path.endswith(tool.suffixes)]
        for words in _approved_forms(context, tool) if names else ():
            if not _is_configured(site, tool) or not (rerun := site.rerun(shlex.join([*words, *names]), site.root)):
                continue
            event, program = rerun.event, " ".join(words)
            reason = f"`{program}` rejects {listed(names)}{summary_of(event)}"
            verdict = (
                Verdict.SHORT if event.exit_code or (tool.lists_offenders and event.output.strip()) else Verdict.PASSED
            )
            if event.exit_code is None:
                verdict, reason = Verdict.UNVERIFIED, f"`{program}` timed out"
            reason = "" if verdict is Verdict.PASSED else reason
            fix = f"Make `{event.command}` pass."
            yield Outcome(verdict, "code_style.tool", program, reason, fix, "rerun", output=event.output)
            break


def _approved_forms(context: Context, tool: _Tool) -> Iterator[tuple[str, ...]]:
    for words, is_open in map(pattern_words, context.contract.approvals.patterns):
        programs = [word.rpartition("/")[2] for word in words]
        if is_open and tool.words[0] in programs and _REWRITES_FILES.isdisjoint(words):
            if set(tool.words[1:]) <= set(words):
                yield words
            elif programs[-1] == tool.words[0]:
                yield (*words, *tool.words[1:])


def _is_configured(site: Site, tool: _Tool) -> bool:
    """A linter that the user approved everywhere is still not this project's."""
    for name, _, text in (marker.partition(":") for marker in tool.configured_by):
        try:
            if text in site.files.text(paths.join(site.root, name)):
                return True
        except UndecidableError:
            continue
    return not tool.configured_by
