"""What `doctor` says of the settings in a host's own block."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from delegate_verify.contract.remarks import note_unknown_codes
from delegate_verify.contract.settings import read_settings
from delegate_verify.hosts.base import Diagnosis


def diagnose_block(block: Any, place: str) -> Iterator[Diagnosis]:
    """What comes from config.yaml is left out: it is reported once, with that file's name."""
    (of_the_file, inherited), (settings, problems) = read_settings(), read_settings(block)
    for problem in problems:
        if problem not in inherited:
            yield Diagnosis("problem", problem, f"Correct it under {place}.")
    for remark in note_unknown_codes(sorted(settings.checks.keys() - of_the_file.checks.keys()), place):
        yield Diagnosis("warning", remark.reason, remark.fix)
    if isinstance(block, dict) and block.get("mode") == "observe":
        yield Diagnosis("warning", "In observe mode, no parent is told a verdict.", f"Set it to enforce under {place}.")
