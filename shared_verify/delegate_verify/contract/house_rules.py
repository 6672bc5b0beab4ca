"""Finds the project's rule file, such as AGENTS.md, which a host shows to a parent but not to its children."""

from __future__ import annotations

from collections.abc import Sequence

from delegate_verify.contract.terms import Terms
from delegate_verify.errors import UndecidableError
from delegate_verify.support import paths

HOUSE_RULES = ("AGENTS.md",)


def find_house_rules(terms: Terms, names: Sequence[str]) -> str:
    """Returns the path of the first of these files that has content, in the parent's folder or the project's root.

    The path is relative to the parent's folder where it can be. It is "" if there is no such file.
    """
    workspace = terms.workspace
    if workspace is None or not names:
        return ""
    folders = dict.fromkeys(filter(None, [workspace.cwd, terms.root]))
    candidates = [paths.join(folder, name) for name in names for folder in folders]
    try:
        infos = workspace.stat(candidates)
    except UndecidableError:
        return ""
    for path, info in zip(candidates, infos, strict=True):
        if info.kind == "file" and info.size:
            return paths.relative(path, workspace.cwd) or path
    return ""
