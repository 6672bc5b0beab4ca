"""This very build, in a form that an installer takes. Never a bare name: a package index does not have it."""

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
    """Whether this is the whole repository, in a version that Hermes can load as a plugin."""
    return (folder / "pyproject.toml").is_file() and (folder / "after-install.md").is_file()


def install_arguments(spare_folder: Path, clone: Path | None = None) -> list[str]:
    """A link to the clone, so that `hermes plugins update` takes effect.

    With no clone, the installed files as a wheel in `spare_folder`, since their origin may have changed or gone.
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
