"""A trajectory with its continuations and its subagents, whether embedded or in files beside it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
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
    trajectory: Trajectory
    folder: Path | None
    """Where its references to files start. None for standard input."""


class Family:
    """`opened` holds the files that were read already, so that none is judged twice and no loop is followed."""

    def __init__(self, opened: set[Path], warn: Callable[[str], None]) -> None:
        self._opened, self._warn = opened, warn
        self._names: set[str] = set()

    def runs(self, value: Json, folder: Path | None, name: str) -> Iterator[Run]:
        """Returns the top run, and then each subagent's. `name` is for a trajectory that has no id."""
        waiting = [(_Member(read_trajectory(value), folder), name)]
        while waiting:
            member, fallback = waiting.pop()
            name = self._name(member.trajectory, fallback)
            parts = self._with_continuations(member, name)
            steps, side_chains = _split([step for part in parts for step in part.trajectory.steps])
            children = [
                _Member(Trajectory(trajectory_id=key, steps=own), None) for key, own in side_chains.items() if key
            ]
            children += [child for part in parts for child in self._subagents(part, name)]
            if "" in side_chains:
                self._warn(f"the subagents of {name} are not judged, since their steps do not say whose they are")
            top = member.trajectory
            has_gaps = bool(side_chains or top.subagent_trajectories or top.continued_trajectory_ref)
            yield to_run(top.model_copy(update={"steps": steps}), name, has_gaps=has_gaps)
            waiting += reversed([(child, f"{name}/{number}") for number, child in enumerate(children, 1)])

    def _name(self, trajectory: Trajectory, fallback: str) -> str:
        """A subagent may share its parent's `session_id`."""
        own = trajectory.trajectory_id or trajectory.session_id
        name = own if own and own not in self._names else fallback
        self._names.add(name)
        return name

    def _with_continuations(self, member: _Member, name: str) -> list[_Member]:
        parts = [member]
        while path := parts[-1].trajectory.continued_trajectory_ref:
            try:
                parts.append(self._open(path, parts[-1].folder))
            except InputError as error:
                self._warn(f"{name} is judged without its continuation: {error}")
                break
        return parts

    def _subagents(self, member: _Member, name: str) -> Iterator[_Member]:
        """One that only summarised the context had no task to judge. Its file is still opened, to count as read."""
        sources: dict[str, Json | Reference] = {
            str(value.get("trajectory_id") or number): value
            for number, value in enumerate(member.trajectory.subagent_trajectories)
        }
        summaries = set()
        for step, reference in _references(member.trajectory):
            is_embedded = isinstance(sources.get(reference.trajectory_id), dict)
            key = ("" if is_embedded else reference.trajectory_path) or reference.trajectory_id or reference.session_id
            sources.setdefault(key, reference)
            if "context_management" in step.extra:
                summaries.add(key)
        for key, source in sources.items():
            try:
                child = self._read(source, member.folder)
            except InputError as error:
                if key not in summaries:
                    self._warn(f"a subagent of {name} is not judged: {error}")
            else:
                if key not in summaries:
                    yield child

    def _read(self, source: Json | Reference, folder: Path | None) -> _Member:
        if not isinstance(source, Reference):
            return _Member(read_trajectory(source), folder)
        if not source.trajectory_path:
            raise InputError(
                f"{shorten(source.trajectory_id or source.session_id, 100)!r} is not embedded in the trajectory"
            )
        return self._open(source.trajectory_path, folder)

    def _open(self, written: str, folder: Path | None) -> _Member:
        shown = repr(shorten(written, 200))
        if folder is None:
            raise InputError(f"{shown} cannot be found from standard input")
        try:
            path = None if "://" in written else Path(os.path.realpath(folder / written))
        except ValueError:
            path = None
        if path is None or not path.is_relative_to(folder):
            raise InputError(f"{shown} is outside the trajectory's folder")
        if path in self._opened:
            raise InputError(f"{shown} was read already")
        self._opened.add(path)
        return _Member(read_trajectory(parse_json(read_text(path, limits.RUN_BYTES))), path.parent)


def _references(trajectory: Trajectory) -> Iterator[tuple[AtifStep, Reference]]:
    for step in trajectory.steps:
        for result in () if step.is_copied_context else step.observation.results:
            yield from ((step, reference) for reference in result.subagent_trajectory_ref)


def _split(steps: list[AtifStep]) -> tuple[list[AtifStep], dict[str, list[AtifStep]]]:
    """Returns the agent's own steps, and its subagents' by id: Harbor's Claude Code converter mixes them."""
    own: list[AtifStep] = []
    side_chains: dict[str, list[AtifStep]] = {}
    for step in steps:
        is_a_subagents = step.extra.get("is_sidechain") is True
        (side_chains.setdefault(str(step.extra.get("agent_id") or ""), []) if is_a_subagents else own).append(step)
    return (own, side_chains) if own else (steps, {})
