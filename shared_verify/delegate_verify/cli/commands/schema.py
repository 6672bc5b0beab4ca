"""`schema`: the JSON Schema of a contract, an envelope or a recorded run."""

from __future__ import annotations

from argparse import Namespace
from pathlib import PurePath

from delegate_verify.schemas import generated_files


def run(options: Namespace) -> int:
    print(schema_text(options.name), end="")
    return 0


def schema_text(name: str) -> str:
    return next(text for path, text in generated_files().items() if PurePath(path).stem == name)
