"""Merging the layers of a contract. A later layer can add and narrow, and never widen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from delegate_verify.contract.check import WrittenCheck
from delegate_verify.contract.layer import Layer
from delegate_verify.contract.model import Constraints, Contract
from delegate_verify.contract.profiles import LOOSE, built_in_profiles
from delegate_verify.contract.project import Project
from delegate_verify.contract.remarks import note_settings, note_void_patterns
from delegate_verify.contract.settings import Settings
from delegate_verify.contract.task import Task
from delegate_verify.contract.terms import LAST_WINS, Terms
from delegate_verify.contract.trust import Trust, check_commands, command_patterns, trust_in
from delegate_verify.errors import ContractError, InputError
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.shell.approval import Approvals
from delegate_verify.support import paths
from delegate_verify.support.fields import nearest
from delegate_verify.workspace.base import Workspace


def resolve(
    task: Task,
    settings: Settings,
    project: Project,
    passed_on: Sequence[Layer],
    call: Sequence[Layer],
    workspace: Workspace | None,
) -> Terms:
    """`passed_on` holds the parent's sticky rules and the limits of the delegation that it is serving."""
    later = [replace(layer, root=layer.root or project.root) for layer in (*passed_on, *call)]
    later = [_with_absolute_directory(layer, project, workspace) for layer in later]
    written = [layer.contract.constraints.working_directory for layer in later]
    destinations = [project.start, *filter(None, written)]
    for folder, problem in project.unreadable.items():
        if _leads_to(folder, destinations):
            raise ContractError(problem)
    layers = [Layer("the settings", settings.contract, project.root, is_standing=True)]
    for folder, file in project.files.items():
        is_dormant = not _leads_to(folder, destinations)
        layers.append(Layer(project.file_name(folder), file, project.root, folder, is_dormant, is_standing=True))
    # What passes down is as the outer child was given it, which counts even if that child has since edited the file.
    present = [(layer.source, layer.root, layer.contract.limits_only()) for layer in layers if passed_on]
    layers += [layer for layer in later if (layer.source, layer.root, layer.contract) not in present]
    layers, profiles = _with_profile(layers, project)
    home = workspace.home if workspace else ""
    layers = [replace(_with_absolute_directory(layer, project, workspace), home=home) for layer in layers]
    checks, waivers = _checks_in_force(layers)
    approvals, trust_notes = _approvals(settings, project)
    merged = _merge([layer for layer in layers if not layer.dormant], [c for c, layer in checks if not layer.dormant])
    void = [note for layer in call for note in note_void_patterns(layer.contract, layer.source)]
    return Terms(
        task,
        settings,
        passed_on=passed_on,
        project=project,
        contract=merged,
        layers=tuple(layer for layer in layers if layer.contract.model_fields_set),
        checks=tuple(checks),
        root=project.root,
        start=merged.constraints.working_directory or project.start,
        cwd=workspace.cwd if workspace else "",
        is_loose=LOOSE in profiles,
        approvals=approvals,
        unreadable=project.unreadable,
        notes=(*waivers, *trust_notes, *note_settings(settings), *project.remarks, *void),
    )


def _leads_to(folder: str, destinations: list[str]) -> bool:
    return any(paths.is_within(destination, folder) for destination in destinations)


def _with_absolute_directory(layer: Layer, project: Project, workspace: Workspace | None) -> Layer:
    constraints = layer.contract.constraints
    if not (written := constraints.working_directory):
        return layer
    start = layer.folder or (workspace.cwd if workspace else project.start)
    directory = paths.join(start, paths.expand_home(written, workspace.home if workspace else ""))
    if workspace:
        directory = workspace.stat([directory])[0].real_path
    constraints = constraints.model_copy(update={"working_directory": directory})
    return replace(layer, contract=layer.contract.model_copy(update={"constraints": constraints}))


def _with_profile(layers: list[Layer], project: Project) -> tuple[list[Layer], list[str]]:
    """A profile goes just before the layer that names it, so that the layer's own values win."""
    naming = [index for index, layer in enumerate(layers) if layer.contract.profile and not layer.dormant]
    if not naming:
        return layers, []
    own = {
        name: Layer(f"the profile {name} in {project.file_name(folder)}", contract, project.root, folder)
        for folder, file in sorted(project.files.items(), key=lambda item: _leads_to(item[0], [project.start]))
        for name, contract in file.profiles.items()
    }
    built_in = {name: Layer(f"the profile {name}", one, project.root) for name, one in built_in_profiles().items()}
    chain: list[Layer] = []
    names: list[str] = []
    layer = layers[naming[-1]]
    while name := layer.contract.profile:
        # Taken out once used, so that a project's own `code` can start from the built-in one.
        found = own.pop(name, None) or built_in.get(name)
        if found is None:
            problem = "starts from itself" if name in names else f"is unknown; {nearest(name, [*own, *built_in])}"
            raise ContractError(f"{layer.source} is invalid: the profile {name!r} {problem}")
        names.append(name)
        chain.insert(0, layer := found)
    return [*layers[: naming[-1]], *chain, *layers[naming[-1] :]], names


def _checks_in_force(layers: list[Layer]) -> tuple[list[tuple[WrittenCheck, Layer]], list[Outcome]]:
    checks: list[tuple[WrittenCheck, Layer]] = []
    notes: list[Outcome] = []
    for layer in layers:
        for name, reason in {} if layer.dormant else layer.contract.waive.items():
            if _may_waive(name, layer, checks):
                checks = [(check, source) for check, source in checks if check.id != name]
                notes.append(Outcome(Verdict.WARNING, "waived", name, f"the check {name} was waived: {reason}"))
        checks += [(check, layer) for check in layer.contract.verify]
    return checks, notes


def _may_waive(name: str, layer: Layer, inherited: list[tuple[WrittenCheck, Layer]]) -> bool:
    named = [(check, source) for check, source in inherited if check.id == name]
    for check, source in named:
        if check.locked:
            raise ContractError(f"{layer.source} waives the check {name!r}, which {source.source} has locked")
    if not named and layer.is_call:
        hint = nearest(name, {check.id: None for check, _ in inherited if check.id})
        raise ContractError(
            f"{layer.source} is invalid: waive: no inherited check has the id {name!r} "
            f"(boundaries and constraints cannot be waived); {hint}"
        )
    return bool(named)


def _merge(layers: list[Layer], checks: list[WrittenCheck]) -> Contract:
    if not any(layer.contract.model_fields_set for layer in layers):
        return Contract()
    values: dict[str, Any] = {}
    for layer in layers:
        values |= {name: value for name in LAST_WINS if (value := getattr(layer.contract, name)) is not None}
    sizes = [size for _, size in _written(layers, "max_file_size_mb")]
    constraints = Constraints.model_construct(
        working_directory=_narrowest_directory(layers),
        git_branch=_agreed(layers, "git_branch"),
        file_path_convention=_agreed(layers, "file_path_convention"),
        code_style=_agreed(layers, "code_style"),
        max_file_size_mb=min(sizes, default=None),
        rules=tuple(dict.fromkeys(rule for _, rules in _written(layers, "rules") for rule in rules)),
    )
    stops = tuple(dict.fromkeys(stop for layer in layers for stop in layer.contract.stop_when))
    return Contract.model_construct(**values, constraints=constraints, stop_when=stops, verify=tuple(checks))


def _written(layers: list[Layer], name: str) -> Iterator[tuple[Layer, Any]]:
    return ((layer, value) for layer in layers if (value := getattr(layer.contract.constraints, name)) is not None)


def _conflict(name: str, first: tuple[Layer, Any], second: tuple[Layer, Any]) -> ContractError:
    return ContractError(
        f"constraints.{name} conflicts: {first[0].source} says {first[1]!r} and {second[0].source} says {second[1]!r}"
    )


def _agreed(layers: list[Layer], name: str) -> Any:
    written = list(_written(layers, name))
    for other in written[1:]:
        if other[1] != written[0][1]:
            raise _conflict(name, written[0], other)
    return written[0][1] if written else None


def _narrowest_directory(layers: list[Layer]) -> str | None:
    narrowest: tuple[Layer, str] | None = None
    for other in _written(layers, "working_directory"):
        if narrowest is None or paths.is_within(other[1], narrowest[1]):
            narrowest = other
        elif not paths.is_within(narrowest[1], other[1]):
            raise _conflict("working_directory", narrowest, other)
    return narrowest[1] if narrowest else None


def _approvals(settings: Settings, project: Project) -> tuple[Approvals, list[Outcome]]:
    patterns, commands = command_patterns(project), check_commands(project)
    problem = ""
    try:
        trust = trust_in(project) if patterns or commands else Trust.NOT_GIVEN
    except InputError as error:
        trust, problem = Trust.NOT_GIVEN, str(error)
    if trust is Trust.GIVEN:
        return Approvals((*settings.allow_commands, *patterns), frozenset(commands)), []
    if trust is Trust.LAPSED:
        problem = "trust in this project has lapsed, because its commands changed; run `delegate-verify trust` again"
    notes = [Outcome(Verdict.WARNING, "trust.lapsed", project.identity, problem)] if problem else []
    return Approvals(settings.allow_commands), notes
