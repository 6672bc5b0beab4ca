"""What a goal unambiguously asks for."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import lru_cache


@dataclass(frozen=True)
class Goal:
    paths: tuple[str, ...] = ()
    branches: tuple[str, ...] = ()
    allows_any_branch: bool = False
    asks_to_change_tests: bool = False
    expects_failure: bool = False

    def asks_to_change(self, path: str) -> bool:
        return any(f"/{path}".endswith(f"/{named}") for named in self.paths)


@lru_cache(maxsize=64)
def read_goal(goal: str) -> Goal:
    words = [word.strip("`'\".,;:()") for word in goal.split()]
    lowered = goal.lower()
    return Goal(
        paths=tuple(word for word in words if "/" in word or "." in word),
        branches=tuple(re.findall(r"branch (?:named|called) [`'\"]?([\w/-]+)", goal)),
        allows_any_branch=bool(re.search(r"\b(?:merge|rebase|new branch|pull request)\b", lowered)),
        asks_to_change_tests=bool(re.search(r"\b(?:remove|delete|update|rewrite|skip) (?:\w+ ){0,3}tests?\b", lowered)),
        expects_failure="failing test" in lowered,
    )
