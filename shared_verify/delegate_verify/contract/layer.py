"""One contract among those that a delegation inherits, and the paths that its patterns match."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from delegate_verify.contract.model import Contract
from delegate_verify.support import paths


@dataclass(frozen=True)
class Layer:
    source: str
    contract: Contract
    root: str = ""
    """The project root, from which its patterns are read."""
    folder: str = ""
    """A project file's folder, where its paths start and its commands run."""
    dormant: bool = False
    """A project file off the way to the working directory, which counts only once something beneath it changes."""
    is_call: bool = False
    home: str = ""
    """What `~` stands for in its patterns."""
    start: str = ""
    """For a layer that is no project file: the parent's directory, from which its patterns are read too."""
    links: tuple[tuple[str, str], ...] = ()
    """The paths in its patterns that lead through a symlink, each with where it leads."""
    is_standing: bool = False
    """True for the settings and a project file."""
    quote: str = ""
    """For a rule of the user's: their words, which a block quotes and `/verify allow` lifts."""

    def rules_in_prose(self, lifted: Collection[str]) -> tuple[str, ...]:
        """`lifted` holds what the user has allowed with `/verify allow`."""
        rules = self.contract.constraints.rules
        if self.quote in lifted:
            return tuple(f"{rule} (The user has allowed an exception for this task.)" for rule in rules)
        return rules

    def covers(self, path: str) -> bool:
        return self.folder in ("", self.root) or paths.is_within(path, self.folder)

    def matches(self, patterns: tuple[str, ...], path: str, root: str = "") -> bool:
        """A deeper file's patterns are read from its own folder, as in .gitignore, and also from the root."""
        root = self.root or root
        folder = self.folder or root
        placed = _readings(patterns, folder, self.start, self.home, self.links)
        return bool(patterns) and paths.matches(placed, path, folder, root)

    @property
    def forbidden(self) -> tuple[str, ...]:
        """Its patterns under `deny` and `stop_when`."""
        return (*self.contract.boundaries.deny, *(path for stop in self.contract.stop_when for path in stop.path))

    def places(self, patterns: tuple[str, ...]) -> list[str]:
        """The files and folders at which the patterns start, under every reading."""
        bodies = [body for sign, body in map(paths.split_sign, paths.expand_braces(patterns)) if not sign]
        readings = (one for body in bodies for one in _absolute(body, self.folder or self.root, self.start, self.home))
        return list(dict.fromkeys(paths.fixed_part(one) or "/" for one in readings))


def _absolute(pattern: str, folder: str, start: str, home: str) -> list[str]:
    pattern = paths.expand_home(pattern, home)
    bases = [base for base in dict.fromkeys((folder, start)) if base]
    if not pattern.startswith("/"):
        return [paths.join(base, pattern) for base in bases]
    if paths.is_within(pattern, folder):
        return [paths.join(pattern)]
    # With one name or none before its wildcards, it is only anchored, as in `/build/**`.
    is_anchored = paths.fixed_part(pattern).strip("/").count("/") == 0
    return [paths.join(base, pattern.lstrip("/")) for base in bases] + [paths.join(pattern)] * (not is_anchored)


@lru_cache(maxsize=256)
def _readings(
    patterns: tuple[str, ...], folder: str, start: str, home: str, links: tuple[tuple[str, str], ...]
) -> tuple[str, ...]:
    """Each pattern, followed by what else it can mean. The order is kept, so that a later exception still wins."""
    readings = []
    for sign, body in map(paths.split_sign, paths.expand_braces(patterns)):
        absolute = _absolute(body, folder, start, home)
        found = [paths.join(folder, body) if body.startswith("../") else paths.expand_home(body, home)]
        # A pattern with no slash inside matches at any depth already.
        found += absolute if start not in ("", folder) and "/" in body.rstrip("/") else []
        found += [
            real + one.removeprefix(link) for one in absolute for link, real in links if paths.is_within(one, link)
        ]
        readings += [sign + one for one in dict.fromkeys(found)]
    return tuple(readings)
