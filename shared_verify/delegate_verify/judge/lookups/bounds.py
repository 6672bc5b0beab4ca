"""Which files the judge may open."""

from __future__ import annotations

import json
import posixpath
import re
from fnmatch import fnmatchcase

from delegate_verify.changes.edits import is_program
from delegate_verify.changes.site import Site
from delegate_verify.errors import UndecidableError
from delegate_verify.facts.steps import Step
from delegate_verify.judge.case import Case
from delegate_verify.report.claims import PointedAt, Wrote
from delegate_verify.report.reader import read_claims
from delegate_verify.support import paths
from delegate_verify.support.cached import cached_property
from delegate_verify.support.credentials import is_credential_file


class Bounds:
    """Lets the judge open tracked files, the child's certain changes, and files named in the task, report or calls."""

    def __init__(self, case: Case, site: Site) -> None:
        self._case, self._facts, self._site = case, case.facts, site

    def locate(self, written: str) -> str:
        """Returns the real path of a file that may be opened, or raises `UndecidableError` with the reason."""
        path = self._facts.resolve(written)
        if not written.startswith("/") and self._site.files.stat(path).kind == "missing":
            path = paths.join(self._site.root, written)
        info = self._site.files.stat(path)
        if info.kind == "missing":
            raise UndecidableError(f"{written} does not exist")
        if refusal := self.refusal(info.real_path, path):
            raise UndecidableError(f"{written} may not be opened: {refusal}")
        return info.real_path

    def refusal(self, real_path: str, link: str = "") -> str:
        """Returns why a file may not be shown, or nothing if it may. `link` is the name that led to it."""
        if reason := self.why_private(real_path) or self.why_private(link):
            return reason
        was_changed = real_path in self._certain or real_path in self._by_timing
        if was_changed or real_path in self.tracked:
            return ""
        if self._is_matched(real_path, self._patterns) or self._names(self._typed + self._task_and_report, real_path):
            return ""
        return "it is not tracked, and neither the task, the report nor a call names it"

    def why_private(self, path: str) -> str:
        """Returns why no version of a file may be shown, even in a commit, or nothing if one may."""
        if is_credential_file(path):
            return "it may hold credentials"
        if path in self._changed_by_others and not self._names(self._typed, path):
            return "somebody else changed it meanwhile"
        if path in self._by_timing and not self._is_meant(path):
            return "it changed while a command ran, but nothing shows that this was the agent's doing"
        return ""

    @cached_property
    def tracked(self) -> frozenset[str]:
        """The absolute paths of the files that git tracks, which the judge may open unless they are private."""
        git = self._site.git
        names = (git.run("ls-files", "-z") or "").split("\0") if git else []
        return frozenset(f"{self._site.root.rstrip('/')}/{name}" for name in names if name)

    @cached_property
    def _certain(self) -> frozenset[str]:
        """The paths that the child changed for certain, which the judge may open unless they are private."""
        return frozenset(change.path for change in self._facts.changed if not change.by_timing)

    @cached_property
    def _by_timing(self) -> frozenset[str]:
        """The paths that changed while a script of the child's ran, which a person may have saved meanwhile."""
        return frozenset(change.path for change in self._facts.changed if change.by_timing)

    @cached_property
    def _changed_by_others(self) -> frozenset[str]:
        """The paths that somebody else changed meanwhile, which are kept from the judge unless a call names them."""
        return frozenset(change.path for change in self._site.changes.others)

    @cached_property
    def _task_and_report(self) -> str:
        """The task, the contract and the report as one text. The judge may open a file that it names."""
        return "\n".join([self._facts.told, *self._case.sentences, self._case.report.text, *self._contract_paths])

    @property
    def _contract_paths(self) -> list[str]:
        """The paths that the contract's checks name, which the judge may therefore open."""
        return [path for check, _ in self._case.terms.checks for path in check.named_paths()]

    @cached_property
    def _typed(self) -> str:
        """What the child typed in its calls, to find the files it named. Output is left out: it lists others' too."""
        events = (event for _, event in self._facts.ran)
        return "".join(
            f"{event.path} {event.command} {json.dumps(event.args, ensure_ascii=False)}\n" for event in events
        )

    @cached_property
    def _patterns(self) -> set[str]:
        """The globs in the child's commands, such as `reports/*.pdf`. The judge may open a file that matches."""
        return self._globs_of([step for step in self._facts.steps if step.program not in ("ls", "find")])

    @cached_property
    def _rewritten_patterns(self) -> set[str]:
        """The globs in commands that may have written files. A changed file that matches counts as the child's."""
        return self._globs_of([step for step in self._facts.writers if not step.git])

    def _globs_of(self, steps: list[Step]) -> set[str]:
        """Returns the absolute form of each argument of these commands that is a glob such as "*.pdf"."""
        return {
            self._facts.resolve(word, self._facts.resolve(step.command.directory or ".", step.event.cwd))
            for step in steps
            for word in step.command.argv[1:]
            if "*." in word
        }

    def _is_meant(self, path: str) -> bool:
        """True if more than timing ties a changed file to the child's work, so that the judge may be shown it."""
        if self._case.terms.task.intent.lets_change(path) or self._is_matched(path, self._rewritten_patterns):
            return True
        if self._names(self._about_the_work, path):
            return True
        if not self._names(self._task_and_report, path):
            return False
        is_new = any(change.path == path and change.kind == "added" for change in self._facts.changed)
        outputs = (step.event.output for step in self._facts.steps if not step.only_looks)
        return is_new or any(self._names(output, path) for output in outputs)

    @cached_property
    def _about_the_work(self) -> str:
        """The child's calls, programs, contract and claims. A changed file that they name counts as its work."""
        claimed = [claim.path for claim in read_claims(self._case.report) if isinstance(claim, Wrote | PointedAt)]
        programs = [event.new_text for _, event in self._facts.ran if is_program(event.path)]
        return "\n".join([self._typed, *self._contract_paths, *claimed, *programs])

    @staticmethod
    def _is_matched(path: str, patterns: set[str]) -> bool:
        """True if a glob matches the path as a shell would, where `*` does not cross a slash."""
        return any(fnmatchcase(path, pattern) and path.count("/") == pattern.count("/") for pattern in patterns)

    @cached_property
    def _folders(self) -> set[str]:
        """The folders that the child worked in, from which a relative name in a text may lead to a file."""
        facts = self._facts
        of_steps = (facts.resolve(step.command.directory or ".", step.event.cwd) for step in facts.steps)
        of_events = (facts.resolve(".", event.cwd) for event in facts.events)
        return {self._site.root, facts.resolve("."), *of_steps, *of_events}

    def _names(self, text: str, path: str) -> bool:
        """Returns whether the text holds a name that leads to this very file, and not only to one called the same."""
        if posixpath.basename(path) not in text:
            return False
        names = [path, *(posixpath.relpath(path, folder) for folder in self._folders if folder.startswith("/"))]
        if self._facts.home and paths.is_within(path, self._facts.home):
            names.append(f"~/{posixpath.relpath(path, self._facts.home)}")
        any_name = "|".join(map(re.escape, names))
        return re.search(rf"(?<![\w./-])(?:\./)?(?:{any_name})(?![\w-]|\.\w)", text, re.ASCII) is not None
