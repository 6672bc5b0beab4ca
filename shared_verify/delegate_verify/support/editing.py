"""Changes files that a person wrote, and keeps their comments, layout, line ends and permissions."""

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

# Any comments and blank lines, and then the `---` that starts a YAML document.
_YAML_PREAMBLE = re.compile(r"(?:[ \t]*+(?:#.*+)?\n)*+---[ \t]*+(?:#.*+)?\n")


def replace_file(path: Path, data: bytes) -> None:
    """Replaces a file's content atomically. It follows a symlink and keeps the mode. A new file is private."""
    target = path.resolve()
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".delegate-verify-") as folder:
        draft = Path(folder, target.name)
        draft.write_bytes(data)
        draft.chmod(target.stat().st_mode if target.exists() else 0o600)
        os.replace(draft, target)


def replace_text(path: Path, text: str) -> None:
    """Replaces a file's content with the text in UTF-8, and keeps CRLF line ends if the file had them."""
    old = read_bytes(path) if path.exists() else b""
    if old and "\r\n" in old.decode(encoding_of(old), "replace"):
        text = text.replace("\n", "\r\n")
    replace_file(path, text.encode())


@contextmanager
def changing(folder: Path) -> Iterator[None]:
    """Turns an `OSError` in the block into an `InputError`, which names `folder` if the error names no file."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot change {error.filename or folder}: {error.strerror or error}") from None


def edited_yaml(text: str, edit: Callable[[Any], None]) -> str:
    """Returns YAML text after `edit` has changed its mapping in place. Comments, quotes and indentation are kept."""
    yaml = _yaml_in_style_of(text)
    # ruamel.yaml drops the comments above `---`, and those of a file with no values, so they are kept as text.
    preamble = _YAML_PREAMBLE.match(text)
    head = preamble[0] if preamble else ""
    document = yaml.load(text[len(head) :])
    if document is None:
        document = {}
        head = f"{text.rstrip()}\n".lstrip("\n")
    edit(document)
    output = io.StringIO()
    output.write(head)
    yaml.dump(document, output)
    return output.getvalue()


def _yaml_in_style_of(text: str) -> Any:
    """Returns a round-trip YAML reader and writer that indents as this text does, and never wraps a line."""
    from ruamel.yaml import YAML  # Third-party, and needed only when a file is edited.
    from ruamel.yaml.util import load_yaml_guess_indent

    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 10_000
    _, sequence_indent, dash_offset = load_yaml_guess_indent(text)
    if dash_offset is None:  # The text has no list to go by.
        sequence_indent, dash_offset = 4, 2
    indents = [len(line) - len(line.lstrip(" ")) for line in text.splitlines() if line.strip()[:1] not in ("", "#")]
    mapping_indent = next((indent for indent in indents if indent > 0), 2)
    yaml.indent(mapping=mapping_indent, sequence=sequence_indent, offset=dash_offset)
    return yaml
