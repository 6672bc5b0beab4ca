"""One child at work: its calls, its baseline, and the judgement of both. Live and recorded runs share it."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.changes.baseline import Baseline
from delegate_verify.changes.call_log import CallLog
from delegate_verify.changes.site import Site, SiteSetup
from delegate_verify.checks.answer import AnswerReader
from delegate_verify.checks.context import Context
from delegate_verify.contract.intent import read_intent
from delegate_verify.contract.project import PROJECT_FILE_NAMES, read_files
from delegate_verify.contract.rules import Rules
from delegate_verify.contract.settings import RunKind
from delegate_verify.contract.terms import Terms, settle
from delegate_verify.errors import UndecidableError
from delegate_verify.events import Ending, Event
from delegate_verify.facts.record import starts_a_child
from delegate_verify.guard.breaches import Guard
from delegate_verify.home import RULE_FILES, home_folder
from delegate_verify.judge.consult import Judge
from delegate_verify.outcome import Finding, Outcome, Verdict
from delegate_verify.support import paths
from delegate_verify.support.redaction import sure_redactor
from delegate_verify.workspace.base import Workspace

_MOST_NAMED_PATHS = 200
_GOAL_CHARS_IN_A_VARIABLE = 8_000


class Judgement(NamedTuple):
    context: Context
    findings: list[Finding]

    @property
    def outcomes(self) -> list[Outcome]:
        return [finding.outcome for finding in self.findings]


class Watch:
    def __init__(self, terms: Terms, cwd: str = "", kind: RunKind = "delegation") -> None:
        self.terms, self.kind = terms, kind
        self.id = ""
        self.activity = CallLog(cwd)
        self.complete = True
        self.notes: list[Outcome] = []
        self.steers: list[str] = []
        self.given: list[str] = []
        self.blocked: list[Outcome] = []
        self.with_children: list[Event] = []
        """For a top-level run: its own calls and its children's, in order."""
        self.rejection: tuple[Outcome, int] | None = None
        """A review's, and how many calls there were by then. It stands until the child works again."""
        self.setup: SiteSetup | None = None
        self.guard = Guard(Rules(terms.resolved, terms.resolved.root or cwd), cwd)

    def enter(self, workspace: Workspace, peers: Callable[[], Sequence[CallLog]] = tuple, *, live: bool = True) -> None:
        """`live` takes a baseline. A recorded run is over, and can have none."""
        self.activity.cwd = workspace.cwd
        project = self.terms.project
        self.activity.repository = project.git.common_dir if project.git else ""
        baseline = Baseline(workspace, project.git, self._named_paths(workspace)) if live else None
        dirty = baseline.git.dirty if baseline and baseline.git else {}
        untracked = {posixpath.dirname(path) for path in dirty if posixpath.basename(path) in PROJECT_FILE_NAMES}
        if untracked - project.files.keys() - project.unreadable.keys():
            terms = self.terms
            self.terms = settle(
                terms.assignment, terms.settings, workspace, terms.passed_on, read_files(project, workspace, untracked)
            )
        resolved, timeout = self.terms.resolved, self.terms.settings.command_timeout_seconds
        self.setup = SiteSetup(
            workspace, project.root, project.git, self.activity, baseline, peers, resolved.approvals, timeout
        )
        goal = sure_redactor()(self.terms.assignment.goal[:_GOAL_CHARS_IN_A_VARIABLE])
        self.setup.variables = {"DELEGATE_VERIFY_GOAL": goal, "DELEGATE_VERIFY_ID": self.id}
        self.follow(self.terms)

    def follow(self, terms: Terms) -> None:
        """Holds the rest of the run to new terms. The baseline stays."""
        self.terms, setup = terms, self.setup
        if setup:
            self.guard = Guard(
                Rules(terms.resolved, setup.root, setup.workspace.temp_folders), setup.workspace.cwd, setup
            )
        else:
            self.guard = Guard(Rules(terms.resolved, terms.resolved.root or self.activity.cwd), self.activity.cwd)

    def _named_paths(self, workspace: Workspace) -> list[str]:
        """These get a snapshot even where git ignores them, and a listing even past its bound."""
        resolved = self.terms.resolved
        named = [
            (layer.folder or resolved.start, path) for check, layer in resolved.checks for path in check.named_paths()
        ]
        named += [("", place) for layer in resolved.layers for place in layer.places(layer.forbidden)]
        named += [(resolved.start, path) for path in read_intent(self.terms.assignment.goal).paths]
        located = [paths.join(start or workspace.cwd, paths.expand_home(path, workspace.home)) for start, path in named]
        folders = (resolved.root, workspace.cwd, *workspace.temp_folders)
        own = [paths.join(folder, name) for folder, name in self.terms.project.names.items()]
        if workspace.is_local:
            own += [str(home_folder().resolve() / name) for name in RULE_FILES]
        return [*own, *(path for path in located if any(paths.is_within(path, one) for one in folders))][
            :_MOST_NAMED_PATHS
        ]

    def add(self, event: Event, breach: Outcome | None = None) -> None:
        """A call that something else blocked counts as the breach that it would have been, too."""
        if event.blocked and (breach := breach or self.guard.breach(event, lambda _: True)):
            self.blocked.append(replace(breach, event=len(self._events())))
        self.activity.add(event)
        self.share(event)

    def share(self, event: Event) -> None:
        """A top-level run answers for all that is done under it, so its children's calls are its evidence too."""
        if self.kind != "delegation":
            self.complete &= len(self.with_children) < limits.EVENTS
            self.with_children += [event] * (len(self.with_children) < limits.EVENTS)

    def _events(self) -> list[Event]:
        if self.kind == "delegation":
            return list(self.activity.events)
        are_all_watched = sum(map(starts_a_child, self.with_children)) < len(self.activity.family())
        return [event for event in self.with_children if not (are_all_watched and starts_a_child(event))]

    def judge(
        self,
        text: str,
        ending: Ending,
        *,
        detail: str = "",
        settings_changed: bool = False,
        judge: Judge | None = None,
        quick: bool = False,
    ) -> Judgement:
        from delegate_verify.lifecycle.pipeline import run_checks

        terms, notes = self.terms, [*self.terms.resolved.notes, *self.notes]
        answer = AnswerReader(text, terms.resolved.contract)
        if self.activity.overflowed:
            notes.append(
                Outcome(Verdict.UNDECIDED, "events.too_many", "", "the child made too many calls to record them all")
            )
        if self.rejection and self.rejection[1] == len(self.activity.events):
            notes.append(self.rejection[0])
        site = None
        try:
            site = Site(self.setup, may_run=not quick) if self.setup else None
        except UndecidableError as error:
            notes.append(unreadable_workspace(error))
        context = Context(
            goal="\n\n".join([terms.assignment.goal, *self.steers]),
            report=answer.report,
            events=self._events(),
            ending=ending,
            complete=self.complete and not self.activity.overflowed,
            cwd=self.activity.cwd,
            background="\n\n".join([terms.assignment.context, *self.given]).strip(),
            contract=terms.resolved,
            settings=terms.settings,
            site=site,
            settings_edits=_files_holding_settings(site) if site and settings_changed else (),
            last_steer=self.steers[-1] if self.steers else "",
            kind=self.kind,
            is_quick=quick,
        )
        findings = run_checks(context, answer, detail=detail, notes=notes, blocked=self.blocked, judge=judge)
        return Judgement(context, findings)


def unreadable_workspace(error: Exception) -> Outcome:
    reason = f"the workspace could not be examined, so only the child's calls were: {error}"
    return Outcome(Verdict.UNDECIDED, "workspace", "", reason)


def _files_holding_settings(site: Site) -> list[str]:
    """The host's own configuration, which the core knows only by what it holds."""
    outside = [
        one.path for one in site.changes.own if not paths.is_within(one.path, site.root) and one.kind != "deleted"
    ]
    return [
        path for path in outside if path.endswith((".yaml", ".json")) and "delegate-verify" in site.files.text(path)
    ]
