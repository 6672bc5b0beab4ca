"""Checks the plugin's settings in a host's own configuration, for `doctor`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from delegate_verify.contract.remarks import note_unknown_codes
from delegate_verify.contract.settings import read_settings
from delegate_verify.hosts.base import Diagnosis


def diagnose_block(block: Any, place: str) -> Iterator[Diagnosis]:
    """Yields what is wrong with the plugin's `block` of settings in a host. `place` tells the user where that is.

    Faults that come from our own config.yaml are left out, since they are reported once, with that file's name.
    """
    file_settings, file_problems = read_settings()
    settings, problems = read_settings(block)
    for problem in problems:
        if problem not in file_problems:
            yield Diagnosis("problem", problem, f"Correct it under {place}.")
    for remark in note_unknown_codes(sorted(settings.checks.keys() - file_settings.checks.keys()), place):
        yield Diagnosis("warning", remark.reason, remark.fix)
    if isinstance(block, dict) and block.get("mode") == "observe":
        yield Diagnosis("warning", "In observe mode, no parent is told a verdict.", f"Set it to enforce under {place}.")
