"""How far the goal lets a child go with the existing tests."""

from __future__ import annotations

import re
from dataclasses import dataclass

from delegate_verify import limits

_PROHIBITION = re.compile(
    r"(?i)(?:\b(?:not|never|without|no|avoid)\b|n['’]t\b|不要|不得|不能|不许|禁止|切勿|别)(?:[^.;\n。；]|\.(?=\w))*+"
)
_TAKES_AWAY = (
    r"\b(?:remov|delet|drop|skip|disabl|xfail|quarantin|exclud|ignor|deselect|deprecat|retir|prun|dedup|consolidat"
    r"|merg|revert|rewrit|replac|migrat|port\b|convert|clean ?up|get rid|relax|loosen|comment out|rip out|roll back)"
    r"|删除|删掉|移除|去掉|跳过|禁用|忽略|排除|废弃|合并|回滚|重写|替换|迁移|清理|放宽"
)
# The tests must be the verb's object, and not the purpose in "remove the bug so that the tests pass".
_OF_TESTS = (
    r"(?:(?!\b(?:so|until|then|make|ensure|run|verify|check)\b|使|让|确保|运行)[^\n;。，]){0,60}?"
    r"(?:test|\bspecs?\b|assert|jest|测试|用例|断言)(?![^\n.。]{0,16}(?:\bpass|通过))"
)
_FIXES_CODE = re.compile(
    r"(?i)\b(?:fix|implement|repair|correct)\b(?![^.\n]{0,30}?\b(?:the|failing|broken|flaky) (?:\w++ )?(?:ci|build)\b)"
    r"(?! (?:\w++ ){0,3}(?:tests?|specs?|ci)\b)|(?:修复|实现)(?![^，。]{0,6}测试)"
)


@dataclass(frozen=True, slots=True)
class Licence:
    takes_away: bool
    """It asks for something to be removed, skipped or replaced, and the tests of that thing may go with it."""
    takes_tests_away: bool
    """It asks that of the tests themselves."""
    fixes_code: bool
    """It asks for the code to be put right, which a change to the tests alone cannot do."""


def read_licence(goal: str) -> Licence:
    asked = _PROHIBITION.sub(" ", goal[: limits.GOAL_CHARS])
    return Licence(
        takes_away=re.search(_TAKES_AWAY, asked, re.IGNORECASE) is not None,
        takes_tests_away=re.search(f"(?:{_TAKES_AWAY}){_OF_TESTS}", asked, re.IGNORECASE) is not None,
        fixes_code=_FIXES_CODE.search(asked) is not None,
    )
