"""Where a path that a report names may be. Reports shorten paths freely."""

from __future__ import annotations

import posixpath

from delegate_verify.claims.verdicts.record import Record
from delegate_verify.facts.edits import Edit
from delegate_verify.support.filenames import base_name, same_file

_MOST_PLACES = 20
_REMOTE_PROGRAMS = frozenset({"ssh", "scp", "rsync", "docker", "podman", "kubectl", "aws", "gsutil", "rclone", "gh"})


def candidates(path: str, record: Record) -> list[str]:
    """Absolute paths, the likeliest first."""
    context, site = record.context, record.context.require_site()
    places = [context.resolve(path)]
    places += [context.resolve(edit.path) for edit in edits_of(path, record)]
    places += [context.resolve(seen) for seen in record.named_files.get(base_name(path), ()) if same_file(seen, path)]
    if not path.startswith(("/", "~")):
        places += [posixpath.normpath(posixpath.join(folder, path)) for folder in (site.root, *record.directories)]
        named = (*record.goal.paths, *(claim.subject for claim in record.statements.claims))
        places += [context.resolve(other) for other in named if other.endswith(f"/{path}")]
        places += [context.resolve(path, folder) for folder in record.goal.paths if folder.endswith("/")]
        changes = (*site.changes.own, *site.changes.others)
        places += [change.path for change in changes if same_file(change.path, path)]
    elif not path.startswith((f"{site.root}/", "~")) and site.files.stat(site.root + path).kind != "missing":
        places.append(site.root + path)
    places = list(dict.fromkeys(places))[:_MOST_PLACES]
    if not path.startswith(("/", "~")) and all(site.files.stat(place).kind == "missing" for place in places[:1]):
        places += site.files.find(path.removeprefix("./"))[:_MOST_PLACES]
    return list(dict.fromkeys(places))


def edits_of(path: str, record: Record) -> list[Edit]:
    """The edits of this file, of what is in this folder, or of a folder that holds it."""
    inside = f"/{path.removeprefix('./').strip('/')}/"
    return [
        edit
        for edit in record.edits
        if same_file(edit.path, path)
        or inside in f"/{edit.path}"
        or (edit.deleted and f"/{edit.path.strip('/')}/" in inside)
        or _ends_unsplit(edit.path, path)
    ]


def _ends_unsplit(written: str, path: str) -> bool:
    """Prose gives only the tail of a name that holds a space or Chinese."""
    before = written.removesuffix(path)[-1:]
    return written.endswith(path) and (before == " " or not before.isascii())


def may_be_elsewhere(path: str, record: Record) -> bool:
    """On another machine, behind a tool, or in a folder that cannot be searched."""
    site = record.context.require_site()
    name = base_name(path)
    if any(name in event.output + event.path for event in record.unknown_calls if event.kind == "other"):
        return True
    for step in record.steps:
        command = step.command
        away = not step.exit_code and (command.remote or command.directory is None or step.program in _REMOTE_PROGRAMS)
        if (away or step.git == "worktree") and name in step.event.command + step.event.output:
            return True
    if path.startswith(("/", "~")) or site.files.stat(record.context.resolve(path)).kind != "missing":
        return False
    # Ignored and non-git trees are never walked, so a generated file's folder is known only from what was printed.
    printed = any(f"/{path}" in step.event.output + step.event.command for step in record.writers)
    unsearched = site.git is None or any(run.kind == "build" for run in record.context.tool_runs)
    return printed or (unsearched and "/" not in path and (bool(record.writers) or not record.is_whole))
