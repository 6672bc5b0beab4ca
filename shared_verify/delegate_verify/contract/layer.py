"""One contract among those that a delegation inherits, and the paths that its patterns match."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from delegate_verify.contract.model import Contract
from delegate_verify.support import paths


@dataclass(frozen=True)
class Layer:
    """A contract, with where it came from and the folders from which its patterns are read."""

    source: str
    contract: Contract
    root: str = ""
    """The project root, from which its patterns are read."""
    folder: str = ""
    """A project file's folder, where its paths start and its commands run."""
    dormant: bool = False
    """True for a project file in a folder where the work does not start. It counts once a file there changes."""
    is_call: bool = False
    """True if the parent wrote it for this very delegation."""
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
        """Returns the layer's rules in prose, each with a remark if the user has lifted it with `/verify allow`."""
        rules = self.contract.constraints.rules
        if self.quote in lifted:
            return tuple(f"{rule} (The user has allowed an exception for this task.)" for rule in rules)
        return rules

    def covers(self, path: str) -> bool:
        """True if the layer applies to the path. A project file in a subfolder applies only beneath that folder."""
        return self.folder in ("", self.root) or paths.is_within(path, self.folder)

    def matches(self, patterns: tuple[str, ...], path: str, root: str = "") -> bool:
        """True if the path matches these patterns of the layer's. `root` is used if the layer has none.

        A project file's patterns are read from its own folder, as in .gitignore, and also from the project's root.
        """
        if not patterns:
            return False
        root = self.root or root
        folder = self.folder or root
        readings = _all_readings(patterns, folder, self.start, self.home, self.links)
        return paths.matches(readings, path, folder, root)

    @property
    def forbidden(self) -> tuple[str, ...]:
        """The path patterns that the child must not change: those under `deny` and under `stop_when`."""
        return (*self.contract.boundaries.deny, *(path for stop in self.contract.stop_when for path in stop.path))

    def places(self, patterns: tuple[str, ...]) -> list[str]:
        """Returns the absolute paths that patterns name before any wildcard, to watch or resolve. `!` names none."""
        places = []
        for sign, body in map(paths.split_sign, paths.expand_braces(patterns)):
            if not sign:
                forms = _absolute_forms(body, self.folder or self.root, self.start, self.home)
                places += [paths.fixed_part(form) or "/" for form in forms]
        return list(dict.fromkeys(places))


def _absolute_forms(pattern: str, folder: str, start: str, home: str) -> list[str]:
    """Returns each absolute pattern that a written one may mean, read from the layer's folder and from `start`."""
    pattern = paths.expand_home(pattern, home)
    bases = [base for base in dict.fromkeys((folder, start)) if base]
    if not pattern.startswith("/"):
        return [paths.join(base, pattern) for base in bases]
    if paths.is_within(pattern, folder):
        return [paths.join(pattern)]
    # As in .gitignore, a leading slash may only anchor the pattern: `/build/**` is the project's own build folder.
    forms = [paths.join(base, pattern.lstrip("/")) for base in bases]
    # With two or more names before its wildcards, as in `/etc/nginx/**`, it may be a true absolute path as well.
    if "/" in paths.fixed_part(pattern).strip("/"):
        forms.append(paths.join(pattern))
    return forms


@lru_cache(maxsize=256)
def _all_readings(
    patterns: tuple[str, ...], folder: str, start: str, home: str, links: tuple[tuple[str, str], ...]
) -> tuple[str, ...]:
    """Returns each pattern, followed by what it means from the parent's folder and through symlinks.

    The order is kept, so that a later `!` exception still wins. It is cached, since every changed file asks.
    """
    readings = []
    for sign, body in map(paths.split_sign, paths.expand_braces(patterns)):
        absolute = _absolute_forms(body, folder, start, home)
        forms = [paths.join(folder, body) if body.startswith("../") else paths.expand_home(body, home)]
        # A pattern with no slash inside matches at any depth already.
        if start not in ("", folder) and "/" in body.rstrip("/"):
            forms += absolute
        for form in absolute:
            forms += [target + form.removeprefix(link) for link, target in links if paths.is_within(form, link)]
        readings += [sign + form for form in dict.fromkeys(forms)]
    return tuple(readings)
