"""What `doctor` says of the settings in a host's own block."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from delegate_verify.contract.settings import read_settings
from delegate_verify.hosts.base import Diagnosis


def diagnose_block(block: Any, place: str) -> Iterator[Diagnosis]:
    """What comes from config.yaml is left out: it is reported once, with that file's name."""
    inherited = read_settings()[1]
    for problem in read_settings(block)[1]:
        if problem not in inherited:
            yield Diagnosis("problem", problem, f"Correct it under {place}.")
    if isinstance(block, dict) and block.get("mode") == "observe":
        yield Diagnosis("warning", "In observe mode, no parent is told a verdict.", f"Set it to enforce under {place}.")
