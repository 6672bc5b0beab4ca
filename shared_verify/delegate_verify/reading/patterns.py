"""One pattern of a phrase. Compiling takes longer than a verdict, so it waits for a text that could match."""

from __future__ import annotations

import re

from delegate_verify.support.cached import cached_property

_STRUCTURE = re.compile(r"\\.|\[(?:\\.|[^\]])++\]|([()|])")
_GROUP_OF_WORDS = re.compile(r"\(\?(?::|P<\w+>)([\w ]++(?:\|[\w ]++)*+)\)(?![?*{])")


class Pattern:
    def __init__(self, source: str) -> None:
        self.source = source
        self.cues = _words_needed(source)

    @cached_property
    def regex(self) -> re.Pattern[str]:
        # With ASCII classes, `\b` also falls between a Latin word and a Chinese one.
        return re.compile(self.source, re.ASCII)


def _words_needed(source: str) -> list[str]:
    """The choices of a group such as `(?:created|wrote)` that every match must go through, if there is one."""
    groups, depth = [[""]], 0
    for token in _STRUCTURE.finditer(source):
        if token[1] == "|" and depth == 0:
            return [""]
        if depth == 0 and (group := _GROUP_OF_WORDS.match(source, token.start())):
            groups.append(group[1].split("|"))
        depth += (token[1] == "(") - (token[1] == ")")
    return max(groups, key=lambda words: min(map(len, words)))
