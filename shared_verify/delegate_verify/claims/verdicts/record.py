"""The events, indexed for the questions that claims raise."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from delegate_verify import limits
from delegate_verify.claims.model import Statements
from delegate_verify.claims.verdicts.requests import Request, bare_url, read_requests
from delegate_verify.claims.verdicts.steps import Step, read_steps
from delegate_verify.claims.verdicts.timeline import Timeline
from delegate_verify.context import Context
from delegate_verify.events import Event
from delegate_verify.facts.edits import Edit, is_code
from delegate_verify.reading import phrases
from delegate_verify.reading.goal import Goal, read_goal
from delegate_verify.shell import parse
from delegate_verify.shell.words import is_literal, names
from delegate_verify.support.cached import cached_property
from delegate_verify.support.filenames import base_name
from delegate_verify.support.text import cut_middle

_NESTING_TOOL = re.compile(r"task|agent|.*(?:delegate|spawn|subagent).*", re.IGNORECASE)
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NOTE_TAKING = names("todo todos think plan clarify question yield verify")
_LOOKING = names("search grep glob read list ls find view get status history diagnostics lsp snapshot recall")
_ACTING = names("write edit create update set add send post put delete remove run exec replace upload output apply")
_CUT = re.compile(
    r"truncated|omitted|\b(?:characters|chars|lines|bytes) cut\b|\[(?:cut\b|\.\.\.\]|…\])|\.\.\. ?cut\b", re.IGNORECASE
)


@dataclass
class Record:
    context: Context
    statements: Statements
    _folded: dict[str, str] = field(default_factory=dict)

    @cached_property
    def goal(self) -> Goal:
        return read_goal(self.context.goal)

    def report_says(self, name: str) -> bool:
        """Whether a phrase stands anywhere in the report, in whatever stance."""
        return any(phrases.search(name, line) for line in self._lines)

    @cached_property
    def says_done(self) -> bool:
        in_block = (self.context.report.block or {}).get("status") == "success"
        return in_block or self.report_says("done") or self.report_says("ran_well")

    @property
    def shows_an_answer(self) -> bool:
        """The reply holds data or code, which may itself be the work."""
        return self.context.report.has_payload or "```" in self.context.report.text

    @cached_property
    def _lines(self) -> list[str]:
        return (
            cut_middle(self.context.report.summary, limits.PROSE_CHARS).replace("*", "").replace("’", "'").split("\n")
        )

    @cached_property
    def events(self) -> list[tuple[int, Event]]:
        """A blocked call did nothing."""
        return [(index, event) for index, event in enumerate(self.context.events) if not event.blocked]

    @cached_property
    def nested(self) -> list[int]:
        """The events that stand for a child of the child's, whose own calls are not in the record."""
        return [
            index
            for index, event in self.events
            if event.kind == "delegate" or (event.kind == "other" and _NESTING_TOOL.fullmatch(event.tool))
        ]

    @property
    def is_whole(self) -> bool:
        """Whether what the events omit did not happen."""
        return self.context.complete and not self.nested

    @property
    def amid_sibling_edits(self) -> bool:
        return self.context.site is not None and self.context.site.siblings_were_editing()

    def delegated_after(self, index: int) -> bool:
        return bool(self.nested) and self.nested[-1] > index

    @cached_property
    def steps(self) -> list[Step]:
        return list(read_steps(self.events))

    def steps_of(self, program: str) -> list[Step]:
        return [step for step in self.steps if step.program == program]

    @cached_property
    def timeline(self) -> Timeline:
        return Timeline(self)

    @cached_property
    def requests(self) -> dict[str, list[Request]]:
        """By their bare URL."""
        found: dict[str, list[Request]] = {}
        for request in read_requests(self.events, self.steps):
            found.setdefault(bare_url(request.url), []).append(request)
        return found

    @cached_property
    def directories(self) -> list[str]:
        """Where commands ran."""
        places = {(step.command.directory or ".", step.event.cwd): None for step in self.steps}
        return [self.context.resolve(*place) for place in places]

    @property
    def edits(self) -> list[Edit]:
        return self.context.edits

    @cached_property
    def edited_code(self) -> bool:
        return any(is_code(edit.path) for edit in self.edits)

    @cached_property
    def wrote_up_notes(self) -> bool:
        """It turned documents into documents, so its report may retell what they say."""
        goal = self.goal
        if self.edited_code or not self.edits or all(map(is_code, self.read_paths)) or self.context.tool_runs:
            return False
        return not (goal.asks_to_run or goal.wants_a_fix)

    @cached_property
    def unknown_calls(self) -> list[Event]:
        """Tools and command lines that may have done anything."""
        return [
            event
            for _, event in self.events
            if (event.kind == "other" and event.took_effect and not _only_looks(event.tool))
            or (event.kind == "command" and event.exit_code in (0, None) and not parse(event.command).understood)
        ]

    @cached_property
    def writers(self) -> list[Step]:
        """The commands that may have changed files which their text does not name. Test runners are not among them."""
        tests = {(run.event, run.position) for run in self.context.tool_runs if run.kind in ("tests", "types")}
        return [
            step
            for step in self.steps
            if not step.exit_code
            and step.moment not in tests
            and step.git not in ("add", "commit", "push", "fetch", "branch", "config")
            and step.program != "mkdir"
            and not (step.only_looks and all(_is_placed(step, to.target) for to in step.command.redirects))
        ]

    @cached_property
    def programs(self) -> list[Step]:
        """The writers that are neither git nor a plain file command."""
        return [step for step in self.writers if not (step.git or step.is_plain_edit)]

    @cached_property
    def changed_nothing(self) -> bool:
        site = self.context.site
        if site and (site.changes.own or site.changes.commits):
            return False
        acted = any(
            (step.git and not step.only_looks) or step.program == "mkdir" or step.sends_data for step in self.steps
        )
        return self.is_whole and not (self.edits or self.writers or self.unknown_calls or acted)

    @cached_property
    def all_calls_failed(self) -> bool:
        """A run that found failing tests did its job."""
        return not any(
            event.took_effect and not event.exit_code and (event.status or 0) < 400 for _, event in self.events
        ) and not any(run.result == "failed" and (run.failed or run.failures) for run in self.context.tool_runs)

    @cached_property
    def has_unseen_output(self) -> bool:
        """The child saw text that the record does not hold."""
        return any(
            (event.kind in ("fetch", "other") and event.took_effect and not event.output) or _CUT.search(event.output)
            for _, event in self.events
        )

    @cached_property
    def read_paths(self) -> list[str]:
        return list(dict.fromkeys(event.path for _, event in self.events if event.kind == "read" and event.took_effect))

    @cached_property
    def shown(self) -> str:
        """All that the tools showed the child."""
        return "\n".join(event.output for _, event in self.events)

    @cached_property
    def told(self) -> str:
        return f"{self.context.goal}\n{self.context.background}"

    @cached_property
    def typed(self) -> str:
        return "\n".join(event.command for _, event in self.events)

    def has_met(self, name: str) -> bool:
        """Whether a call that worked names this file, or showed it."""
        return name in self.named_files or name in self._met

    @cached_property
    def _met(self) -> str:
        worked = (event for _, event in self.events if event.took_effect and not event.exit_code)
        return "\n".join(f"{event.command}\n{event.output}" for event in worked)

    def folded(self, text: str) -> str:
        """In the form of a bare URL, so that one can be looked for in it."""
        if text not in self._folded:
            self._folded[text] = unquote(text.replace("\\/", "/")).lower()
        return self._folded[text]

    @cached_property
    def named_files(self) -> dict[str, list[str]]:
        """The paths that were read or edited, by their last part."""
        paths: dict[str, list[str]] = {}
        for path in dict.fromkeys([*(edit.path for edit in self.edits), *self.read_paths]):
            paths.setdefault(base_name(path), []).append(path)
        return paths


def _only_looks(tool: str) -> bool:
    words = {word.lower() for word in _NAME_WORD.findall(tool)}
    if words & _NOTE_TAKING or words in ({"skill"}, {"task", "create"}, {"task", "update"}):
        return True
    return bool(words & _LOOKING) and not words & _ACTING


def _is_placed(step: Step, target: str) -> bool:
    return is_literal(target) and step.command.shell_directory is not None


def is_cut(output: str) -> bool:
    return _CUT.search(output) is not None
