"""Gives pip or uv this very build to install. A bare name will not do, since no package index has it."""

from __future__ import annotations

import base64
import hashlib
import zipfile
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from delegate_verify import InputError

from ..shapes import as_object, as_text, dig

DISTRIBUTION = "delegate-verify"
_WRITTEN_BY_INSTALLERS = ("RECORD", "INSTALLER", "REQUESTED", "direct_url.json", "uv_cache.json", "uv_build.json")


def is_clone(folder: Path) -> bool:
    """True if this folder is a clone of our own repository, as `hermes plugins install` makes it."""
    return (folder / "pyproject.toml").is_file() and (folder / "after-install.md").is_file()


def install_arguments(spare_folder: Path, clone: Path | None = None) -> list[str]:
    """Returns the installer's arguments that name this build.

    A clone or an editable install is linked, so that `hermes plugins update` takes effect. Otherwise the installed
    files are packed as a wheel in `spare_folder`, since their origin may have changed or gone.
    """
    if clone:
        return ["--editable", str(clone)]
    try:
        distribution = metadata.distribution(DISTRIBUTION)
    except metadata.PackageNotFoundError:
        raise InputError(f"{DISTRIBUTION} is running without being installed. Install it with pip first.") from None
    origin = as_object(distribution.read_text("direct_url.json"))
    if dig(origin, "dir_info", "editable"):
        return ["--editable", url2pathname(urlsplit(as_text(origin.get("url"))).path)]
    return [str(_repack(distribution, spare_folder))]


def _repack(distribution: metadata.Distribution, folder: Path) -> Path:
    """Packs the installed distribution's own files into a wheel in `folder`, and returns the wheel's path."""
    name = f"delegate_verify-{distribution.version}"
    folder.mkdir(parents=True, exist_ok=True)
    wheel = folder / f"{name}-py3-none-any.whl"
    record = f"{name}.dist-info/RECORD"
    rows = []
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in distribution.files or []:
            is_generated = file.suffix == ".pyc" or file.name in _WRITTEN_BY_INSTALLERS
            is_a_script = file.parts[0] == ".."
            if is_generated or is_a_script:
                continue
            data = file.read_binary()
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            archive.writestr(file.as_posix(), data)
            rows.append(f"{file.as_posix()},sha256={digest},{len(data)}\n")
        archive.writestr(record, "".join([*rows, f"{record},,\n"]))
    return wheel
