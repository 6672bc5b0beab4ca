"""The file of project rules that a host gives a parent, and that a child would otherwise never hear of."""

from __future__ import annotations

from collections.abc import Sequence

from delegate_verify.contract.terms import Terms
from delegate_verify.errors import UndecidableError
from delegate_verify.support import paths

HOUSE_RULES = ("AGENTS.md",)


def find_house_rules(terms: Terms, names: Sequence[str]) -> str:
    """Returns the first of these files in the parent's directory or the project's root, as the child can open it."""
    workspace = terms.workspace
    if workspace is None or not names:
        return ""
    folders = dict.fromkeys(filter(None, [workspace.cwd, terms.root]))
    candidates = [paths.join(folder, name) for name in names for folder in folders]
    try:
        found = [
            path
            for path, info in zip(candidates, workspace.stat(candidates), strict=True)
            if info.size and info.kind == "file"
        ]
    except UndecidableError:
        return ""
    return next((paths.relative(path, workspace.cwd) or path for path in found), "")
