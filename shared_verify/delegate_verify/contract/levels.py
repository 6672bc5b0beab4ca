"""The `checks` setting, which turns a finding's code down to a warning or off."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from delegate_verify.codes import Policy, has_policy
from delegate_verify.contract.layer import Layer
from delegate_verify.contract.model import ProjectFile
from delegate_verify.contract.settings import Settings
from delegate_verify.outcome import Finding, Verdict


def level_of(code: str, of_settings: Mapping[str, str], of_project: Mapping[str, str]) -> str | None:
    """Returns "warn" or "off" if `checks`, in the settings or a project file, turns this code down, or else None.

    An entry covers the codes beneath it, as `claim` covers `claim.tests`, and the longest match wins.
    """
    if has_policy(code, Policy.FIXED):
        return None
    # A project file comes with a cloned repository, so it cannot lift the limits that others set.
    levels = of_settings if has_policy(code, Policy.USER_ONLY) else {**of_settings, **of_project}
    prefix = code
    while prefix:
        for name in (prefix, f"{prefix}.*"):
            if name in levels:
                return levels[name]
        prefix = prefix.rpartition(".")[0]
    return None


def turn_down(findings: list[Finding], settings: Settings, layers: Sequence[Layer]) -> list[Finding]:
    """Returns the findings without those that `checks` turns off, and with those set to `warn` made warnings.

    A project file cannot turn down the finding of a locked check.
    """
    files = [layer.contract for layer in layers if isinstance(layer.contract, ProjectFile)]
    of_project = {code: level for file in files for code, level in file.checks.items()}
    kept = []
    for finding in findings:
        outcome = finding.outcome
        level = level_of(outcome.code, settings.checks, {} if finding.locked else of_project)
        if level == "warn" and outcome.verdict.status != "success":
            kept.append(replace(finding, outcome=replace(outcome, verdict=Verdict.WARNING)))
        elif level != "off":
            kept.append(finding)
    return kept
