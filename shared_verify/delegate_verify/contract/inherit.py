"""Gathers the contracts that a delegation inherits into its `Terms`. A later one can add and narrow, never widen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from delegate_verify.contract.check import WrittenCheck
from delegate_verify.contract.layer import Layer
from delegate_verify.contract.merge import merge_layers
from delegate_verify.contract.profiles import LOOSE, built_in_profiles
from delegate_verify.contract.project import Project
from delegate_verify.contract.remarks import note_settings, note_void_patterns
from delegate_verify.contract.settings import Settings
from delegate_verify.contract.task import Task
from delegate_verify.contract.terms import Terms
from delegate_verify.contract.trust import Trust, check_commands, command_patterns, trust_in
from delegate_verify.errors import ContractError, InputError
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.shell.approval import Approvals
from delegate_verify.support import paths
from delegate_verify.support.fields import suggestion
from delegate_verify.workspace.base import Workspace


def resolve(
    task: Task,
    settings: Settings,
    project: Project,
    passed_on: Sequence[Layer],
    call: Sequence[Layer],
    workspace: Workspace | None,
) -> Terms:
    """Returns a task's terms, from the settings, the project files, what is passed on and the call, in that order.

    `passed_on` holds the parent's sticky rules, and the limits of the delegation that the parent is itself serving.
    Raises `ContractError` if the contracts conflict, or if a project file that applies cannot be read.
    """
    later = [replace(layer, root=layer.root or project.root) for layer in (*passed_on, *call)]
    later = [_with_absolute_directory(layer, project, workspace) for layer in later]
    layers = _standing_layers(settings, project, later)
    if passed_on:
        # An outer delegation passes on its own copy of the standing limits, which counts even if its child has
        # since edited the file. A copy that is still the same would only be a repeat.
        standing = [(layer.source, layer.root, layer.contract.limits_only()) for layer in layers]
        later = [layer for layer in later if (layer.source, layer.root, layer.contract) not in standing]
    layers, profiles = _with_profile([*layers, *later], project)
    home = workspace.home if workspace else ""
    layers = [replace(_with_absolute_directory(layer, project, workspace), home=home) for layer in layers]
    checks, waivers = _checks_in_force(layers)
    approvals, trust_notes = _approved_commands(settings, project)
    merged = merge_layers(
        [layer for layer in layers if not layer.dormant], [check for check, layer in checks if not layer.dormant]
    )
    void_patterns = [note for layer in call for note in note_void_patterns(layer.contract, layer.source)]
    return Terms(
        task,
        settings,
        passed_on=passed_on,
        project=project,
        merged=merged,
        layers=tuple(layer for layer in layers if layer.contract.model_fields_set),
        checks=tuple(checks),
        root=project.root,
        start=merged.constraints.working_directory or project.start,
        cwd=workspace.cwd if workspace else "",
        is_loose=LOOSE in profiles,
        approvals=approvals,
        unreadable=project.unreadable,
        notes=(*waivers, *trust_notes, *note_settings(settings), *project.remarks, *void_patterns),
    )


def _standing_layers(settings: Settings, project: Project, later: list[Layer]) -> list[Layer]:
    """Returns a layer for the settings and one for each project file.

    A file is dormant unless the work starts beneath its folder, or one of the `later` layers sends the work there.
    """
    written = [layer.contract.constraints.working_directory for layer in later]
    working_directories = [project.start, *filter(None, written)]

    def applies(folder: str) -> bool:
        """True if the work starts at or beneath this folder, so that its project file is in force from the outset."""
        return any(paths.is_within(directory, folder) for directory in working_directories)

    for folder, problem in project.unreadable.items():
        if applies(folder):
            raise ContractError(problem)
    layers = [Layer("the settings", settings.contract, project.root, is_standing=True)]
    layers += map(_limits_of_enclosing_folder, project.enclosing)
    for folder, file in project.files.items():
        name = project.file_name(folder)
        layers.append(Layer(name, file, project.root, folder, dormant=not applies(folder), is_standing=True))
    return layers


def _limits_of_enclosing_folder(enclosing: Project) -> Layer:
    """Returns a layer with the constraints, boundaries and stops of a project file that lies outside the project.

    Its checks are left out, since they are about that folder's own files. Raises `ContractError` if it is invalid.
    """
    folder = enclosing.root
    if folder in enclosing.unreadable:
        raise ContractError(f"in {folder}, {enclosing.unreadable[folder]}")
    source = f"{enclosing.file_name(folder)} in {folder}"
    return Layer(source, enclosing.files[folder].limits_only(), root=folder, folder=folder, is_standing=True)


def _with_absolute_directory(layer: Layer, project: Project, workspace: Workspace | None) -> Layer:
    """Returns the layer with its `working_directory` made absolute and its symlinks resolved, ready to compare."""
    constraints = layer.contract.constraints
    written = constraints.working_directory
    if not written:
        return layer
    if workspace:
        directory = paths.join(layer.folder or workspace.cwd, paths.expand_home(written, workspace.home))
        directory = workspace.stat([directory])[0].real_path
    else:
        directory = paths.join(layer.folder or project.start, paths.expand_home(written, ""))
    constraints = constraints.model_copy(update={"working_directory": directory})
    return replace(layer, contract=layer.contract.model_copy(update={"constraints": constraints}))


def _with_profile(layers: list[Layer], project: Project) -> tuple[list[Layer], list[str]]:
    """Returns the layers with the last-named profile added, and the names of it and of the profiles it starts from.

    A profile goes just before the layer that names it, so that the layer's own values win.
    """
    naming = [index for index, layer in enumerate(layers) if layer.contract.profile and not layer.dormant]
    if not naming:
        return layers, []
    position = naming[-1]
    own = _project_profiles(project)
    built_in = {
        name: Layer(f"the profile {name}", contract, project.root) for name, contract in built_in_profiles().items()
    }
    chain: list[Layer] = []
    names: list[str] = []
    layer = layers[position]
    while name := layer.contract.profile:
        # Taken out once used, so that a project's own `code` can start from the built-in one.
        profile = own.pop(name, None) or built_in.get(name)
        if profile is None:
            problem = "starts from itself" if name in names else f"is unknown; {suggestion(name, [*own, *built_in])}"
            raise ContractError(f"{layer.source} is invalid: the profile {name!r} {problem}")
        names.append(name)
        chain.insert(0, profile)
        layer = profile
    return [*layers[:position], *chain, *layers[position:]], names


def _project_profiles(project: Project) -> dict[str, Layer]:
    """Returns the profiles in the project's files by name. A file at or above the work's first folder wins a clash."""
    profiles = {}
    for folder in sorted(project.files, key=lambda folder: paths.is_within(project.start, folder)):
        for name, contract in project.files[folder].profiles.items():
            profiles[name] = Layer(f"the profile {name} in {project.file_name(folder)}", contract, project.root, folder)
    return profiles


def _checks_in_force(layers: list[Layer]) -> tuple[list[tuple[WrittenCheck, Layer]], list[Outcome]]:
    """Returns each check that no later layer waives, with its layer, and a warning for each waiver that took effect."""
    checks: list[tuple[WrittenCheck, Layer]] = []
    notes: list[Outcome] = []
    for layer in layers:
        waivers = {} if layer.dormant else layer.contract.waive
        for check_id, reason in waivers.items():
            _validate_waiver(check_id, layer, checks)
            kept = [(check, source) for check, source in checks if check.id != check_id]
            if len(kept) < len(checks):
                notes.append(Outcome(Verdict.WARNING, "waived", check_id, f"The check {check_id} was waived: {reason}"))
            checks = kept
        checks += [(check, layer) for check in layer.contract.verify]
    return checks, notes


def _validate_waiver(check_id: str, layer: Layer, inherited: list[tuple[WrittenCheck, Layer]]) -> None:
    """Raises `ContractError` if the layer waives a locked check, or if a call waives a check that does not exist."""
    for check, source in inherited:
        if check.id == check_id and check.locked:
            raise ContractError(f"{layer.source} waives the check {check_id!r}, which {source.source} has locked")
    known_ids = dict.fromkeys(check.id for check, _ in inherited if check.id)
    if layer.is_call and check_id not in known_ids:
        raise ContractError(
            f"{layer.source} is invalid: waive: no inherited check has the id {check_id!r} "
            f"(boundaries and constraints cannot be waived); {suggestion(check_id, known_ids)}"
        )


def _approved_commands(settings: Settings, project: Project) -> tuple[Approvals, list[Outcome]]:
    """Returns the commands that checks may run, and a warning if trust in the project has lapsed or cannot be read.

    The settings' commands are always approved, and the project's own only while the user trusts it.
    """
    from_settings = Approvals(settings.allow_commands)
    patterns, commands = command_patterns(project), check_commands(project)
    if not patterns and not commands:
        return from_settings, []
    try:
        trust = trust_in(project)
    except InputError as error:
        return from_settings, [Outcome(Verdict.WARNING, "trust.lapsed", project.identity, str(error))]
    if trust is Trust.GIVEN:
        return Approvals((*settings.allow_commands, *patterns), frozenset(commands)), []
    if trust is Trust.LAPSED:
        reason = "Trust in this project has lapsed, because its commands changed; run `delegate-verify trust` again"
        return from_settings, [Outcome(Verdict.WARNING, "trust.lapsed", project.identity, reason)]
    return from_settings, []
