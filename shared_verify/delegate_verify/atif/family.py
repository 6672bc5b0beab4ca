"""Reads a trajectory with its continuations and its subagents, whether embedded or in files beside it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from delegate_verify import limits
from delegate_verify.atif.model import AtifStep, Json, Reference, Trajectory, read_trajectory
from delegate_verify.atif.run import to_run
from delegate_verify.errors import InputError
from delegate_verify.events import Run
from delegate_verify.support.documents import parse_json, read_text
from delegate_verify.support.text import shorten


class _Member(NamedTuple):
    """One trajectory of a family."""

    trajectory: Trajectory
    folder: Path | None
    """The folder that its references to other files are relative to. None for standard input."""


class Family:
    """Turns a trajectory and those that it refers to into runs. `warn` is told of any part that cannot be judged.

    `opened` holds the files that were read already, so that none is judged twice and no loop is followed.
    """

    def __init__(self, opened: set[Path], warn: Callable[[str], None]) -> None:
        self._opened = opened
        self._warn = warn
        self._run_ids: set[str] = set()

    def runs(self, value: Json, folder: Path | None, name: str) -> Iterator[Run]:
        """Yields the top run, and then each subagent's, depth first. `name` is used if the trajectory has no id."""
        waiting = [(_Member(read_trajectory(value), folder), name)]
        while waiting:
            member, fallback_name = waiting.pop()
            trajectory = member.trajectory
            name = self._unique_name(trajectory, fallback_name)
            parts = self._with_continuations(member, name)
            steps, side_chains = _split_off_side_chains([step for part in parts for step in part.trajectory.steps])
            children = [
                _Member(Trajectory(trajectory_id=agent_id, steps=chain), folder=None)
                for agent_id, chain in side_chains.items()
                if agent_id
            ]
            for part in parts:
                children += self._subagents(part, name)
            if "" in side_chains:
                self._warn(f"the subagents of {name} are not judged, since their steps do not say whose they are")
            has_gaps = bool(side_chains or trajectory.subagent_trajectories or trajectory.continued_trajectory_ref)
            yield to_run(trajectory.model_copy(update={"steps": steps}), name, has_gaps=has_gaps)
            waiting += reversed([(child, f"{name}/{number}") for number, child in enumerate(children, 1)])

    def _unique_name(self, trajectory: Trajectory, fallback: str) -> str:
        """Returns a unique id for the run: the trajectory's own, or `fallback` if it has none or that one is taken."""
        name = trajectory.trajectory_id or trajectory.session_id
        if not name or name in self._run_ids:
            name = fallback
        self._run_ids.add(name)
        return name

    def _with_continuations(self, member: _Member, name: str) -> list[_Member]:
        """Returns the trajectory and the files that continue it, in order. It warns and stops at an unreadable one."""
        parts = [member]
        while path := parts[-1].trajectory.continued_trajectory_ref:
            try:
                parts.append(self._open(path, parts[-1].folder))
            except InputError as error:
                self._warn(f"{name} is judged without its continuation: {error}")
                break
        return parts

    def _subagents(self, member: _Member, name: str) -> Iterator[_Member]:
        """Yields each subagent that a trajectory embeds or refers to, once, and warns of any that cannot be read.

        A subagent that only summarised the context had no task to judge. Its file is still opened, to count as read.
        """
        sources: dict[str, Json | Reference] = {
            str(value.get("trajectory_id") or number): value
            for number, value in enumerate(member.trajectory.subagent_trajectories)
        }
        summarisers = set()
        for step, reference in _references(member.trajectory):
            key = reference.trajectory_id or reference.session_id
            is_embedded = isinstance(sources.get(reference.trajectory_id), dict)
            if reference.trajectory_path and not is_embedded:
                key = reference.trajectory_path
            sources.setdefault(key, reference)
            if step.summarises_the_context:
                summarisers.add(key)
        for key, source in sources.items():
            if key in summarisers:
                with suppress(InputError):
                    self._read(source, member.folder)
                continue
            try:
                yield self._read(source, member.folder)
            except InputError as error:
                self._warn(f"a subagent of {name} is not judged: {error}")

    def _read(self, source: Json | Reference, folder: Path | None) -> _Member:
        """Reads a subagent's trajectory, which is either embedded as JSON or in the file that a reference names."""
        if not isinstance(source, Reference):
            return _Member(read_trajectory(source), folder)
        if not source.trajectory_path:
            name = shorten(source.trajectory_id or source.session_id, 100)
            raise InputError(f"{name!r} is not embedded in the trajectory")
        return self._open(source.trajectory_path, folder)

    def _open(self, written: str, folder: Path | None) -> _Member:
        """Reads the trajectory at a relative path. Raises `InputError` if that leaves `folder` or was read before."""
        shown = repr(shorten(written, 200))
        if folder is None:
            raise InputError(f"{shown} cannot be found from standard input")
        path = _path_within(folder, written)
        if path is None:
            raise InputError(f"{shown} is outside the trajectory's folder")
        if path in self._opened:
            raise InputError(f"{shown} was read already")
        self._opened.add(path)
        return _Member(read_trajectory(parse_json(read_text(path, limits.RUN_BYTES))), path.parent)


def _path_within(folder: Path, written: str) -> Path | None:
    """Returns the real path of a reference, or None if it is a URL, is no valid path or leads out of the folder."""
    if "://" in written:
        return None
    try:
        path = Path(os.path.realpath(folder / written))
    except ValueError:
        return None
    return path if path.is_relative_to(folder) else None


def _references(trajectory: Trajectory) -> Iterator[tuple[AtifStep, Reference]]:
    """Yields each reference to a subagent with its step, except in steps that were copied from another trajectory."""
    for step in trajectory.steps:
        if step.is_copied_context:
            continue
        for result in step.observation.results:
            for reference in result.subagent_trajectory_ref:
                yield step, reference


def _split_off_side_chains(steps: list[AtifStep]) -> tuple[list[AtifStep], dict[str, list[AtifStep]]]:
    """Returns the agent's own steps, and its subagents' steps by id. Harbor's Claude Code converter mixes them."""
    own: list[AtifStep] = []
    side_chains: dict[str, list[AtifStep]] = {}
    for step in steps:
        if step.extra.get("is_sidechain") is True:
            agent_id = str(step.extra.get("agent_id") or "")
            side_chains.setdefault(agent_id, []).append(step)
        else:
            own.append(step)
    if not own:
        return steps, {}  # This is a subagent's own file.
    return own, side_chains
