"""Where this copy of the project can be installed from again. Never a bare name: a package index does not have it."""

from __future__ import annotations

import base64
import hashlib
import zipfile
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from delegate_verify.errors import InputError

from ..shapes import as_object, as_text, dig

DISTRIBUTION = "delegate-verify"
_WRITTEN_BY_INSTALLERS = ("RECORD", "INSTALLER", "REQUESTED", "direct_url.json", "uv_cache.json", "uv_build.json")


def origin(record: str) -> list[str]:
    """Installer arguments for a `direct_url.json`. Empty if there is none, or what it names is gone."""
    origin = as_object(record)
    url, vcs = as_text(origin.get("url")), as_object(origin.get("vcs_info"))
    path = Path(url2pathname(urlsplit(url).path)) if url.startswith("file:") else None
    if not url or (path and not path.exists()):
        return []
    subdirectory = as_text(origin.get("subdirectory"))
    if path and not vcs:
        return ["--editable"] * bool(dig(origin, "dir_info", "editable")) + [str(path / subdirectory)]
    if vcs:
        url = f"{vcs.get('vcs')}+{url}@{vcs.get('commit_id')}"
    return [f"{DISTRIBUTION} @ {url}" + (f"#subdirectory={subdirectory}" if subdirectory else "")]


def install_arguments(spare_folder: Path) -> list[str]:
    """With no origin left, the installed files are packed into a wheel in `spare_folder`."""
    try:
        distribution = metadata.distribution(DISTRIBUTION)
    except metadata.PackageNotFoundError:
        raise InputError(f"{DISTRIBUTION} is running without being installed. Install it with pip first.") from None
    return origin(distribution.read_text("direct_url.json") or "") or [str(_repack(distribution, spare_folder))]


def _repack(distribution: metadata.Distribution, folder: Path) -> Path:
    name = f"delegate_verify-{distribution.version}"
    folder.mkdir(parents=True, exist_ok=True)
    wheel = folder / f"{name}-py3-none-any.whl"
    record = f"{name}.dist-info/RECORD"
    rows = []
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in distribution.files or []:
            if file.parts[0] == ".." or file.suffix == ".pyc" or file.name in _WRITTEN_BY_INSTALLERS:
                continue
            data = file.read_binary()
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            archive.writestr(file.as_posix(), data)
            rows.append(f"{file.as_posix()},sha256={digest},{len(data)}\n")
        archive.writestr(record, "".join([*rows, f"{record},,\n"]))
    return wheel
