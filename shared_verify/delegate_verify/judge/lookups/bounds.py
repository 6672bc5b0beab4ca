"""Which files the judge may open."""

from __future__ import annotations

import json
import posixpath
import re
from fnmatch import fnmatchcase

from delegate_verify.changes.site import Site
from delegate_verify.errors import UndecidableError
from delegate_verify.judge.case import Case
from delegate_verify.support import paths
from delegate_verify.support.cached import cached_property
from delegate_verify.support.credentials import is_credential_file


class Bounds:
    """Tracked files, files that the child changed for certain, and files that the task, the report or a call names."""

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
        if is_credential_file(real_path) or is_credential_file(link):
            return "it may hold credentials"
        if real_path in self._certain or self._is_named_by_a_call(real_path):
            return ""
        if real_path in self._changed_by_others:
            return "somebody else changed it meanwhile"
        if real_path in self.tracked or self._names(self._task_and_report, real_path):
            return ""
        return "it is not tracked, and neither the task, the report nor a call names it"

    @cached_property
    def tracked(self) -> frozenset[str]:
        git = self._site.git
        names = (git.run("ls-files", "-z") or "").split("\0") if git else []
        return frozenset(f"{self._site.root.rstrip('/')}/{name}" for name in names if name)

    @cached_property
    def _certain(self) -> frozenset[str]:
        return frozenset(change.path for change in self._facts.changed if not change.by_timing)

    @cached_property
    def _changed_by_others(self) -> frozenset[str]:
        return frozenset(change.path for change in self._site.changes.others)

    @cached_property
    def _task_and_report(self) -> str:
        return "\n".join([self._facts.told, *self._case.sentences, self._case.report.text, *self._contract_paths])

    @property
    def _contract_paths(self) -> list[str]:
        return [path for check, _ in self._case.terms.checks for path in check.named_paths()]

    @cached_property
    def _typed(self) -> str:
        """What a call printed does not count, since a listing names everybody's files."""
        events = (event for _, event in self._facts.ran)
        return "\n".join(
            f"{event.path} {event.command} {json.dumps(event.args, ensure_ascii=False)}" for event in events
        )

    @cached_property
    def _patterns(self) -> set[str]:
        """The globs by which a command names the files of a kind, such as `reports/*.pdf`."""
        return {
            self._facts.resolve(word, self._facts.resolve(step.command.directory or ".", step.event.cwd))
            for step in self._facts.steps
            for word in step.command.argv[1:]
            if "*." in word and step.program not in ("ls", "find")
        }

    def _is_named_by_a_call(self, path: str) -> bool:
        is_matched = any(fnmatchcase(path, one) and path.count("/") == one.count("/") for one in self._patterns)
        return is_matched or self._names(self._typed, path)

    @cached_property
    def _folders(self) -> set[str]:
        """Those from which a relative name may start."""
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
