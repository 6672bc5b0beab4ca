"""Changing a file that a person wrote, as little as they would."""

from __future__ import annotations

import io
import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from delegate_verify.errors import InputError
from delegate_verify.support.documents import encoding_of, read_bytes

_UP_TO_THE_START = re.compile(r"(?:[ \t]*+(?:#.*+)?\n)*+---[ \t]*+(?:#.*+)?\n")


def replace_file(path: Path, data: bytes) -> None:
    """All or nothing, through a symlink, and with the file's mode."""
    target = path.resolve()
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".delegate-verify-") as folder:
        draft = Path(folder, target.name)
        draft.write_bytes(data)
        draft.chmod(target.stat().st_mode if target.exists() else 0o600)
        os.replace(draft, target)


def replace_text(path: Path, text: str) -> None:
    """Writes UTF-8, with the file's own line ends."""
    old = read_bytes(path) if path.exists() else b""
    newline = "\r\n" if old and "\r\n" in old.decode(encoding_of(old), "replace") else "\n"
    replace_file(path, text.replace("\n", newline).encode())


@contextmanager
def changing(folder: Path) -> Iterator[None]:
    """Some errors, such as a full disk, name no file."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot change {error.filename or folder}: {error.strerror or error}") from None


def edited_yaml(text: str, edit: Callable[[Any], None]) -> str:
    """Returns the text after `edit` has changed its mapping, with its comments, quotes and indentation."""
    from ruamel.yaml import YAML
    from ruamel.yaml.util import load_yaml_guess_indent

    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 10_000
    _, sequence, offset = load_yaml_guess_indent(text)
    indents = [len(line) - len(line.lstrip(" ")) for line in text.splitlines() if line.strip()[:1] not in ("", "#")]
    mapping = next(filter(None, indents), 2)
    yaml.indent(mapping=mapping, sequence=4 if offset is None else sequence, offset=2 if offset is None else offset)
    # Comments above `---`, or with no value beside them, are not loaded.
    opening = _UP_TO_THE_START.match(text)
    head, body = (opening[0], text[opening.end() :]) if opening else ("", text)
    document, output = yaml.load(body), io.StringIO()
    if document is None:
        document, head = {}, f"{text.rstrip()}\n".lstrip("\n")
    output.write(head)
    edit(document)
    yaml.dump(document, output)
    return output.getvalue()
