"""`schema`: prints the JSON Schema of a contract, an envelope or a recorded run."""

from __future__ import annotations

import json
from argparse import Namespace

from delegate_verify.schemas import public_schemas


def run(options: Namespace) -> int:
    """Prints the JSON Schema that the command line names: that of a contract, an envelope or a recorded run."""
    print(json.dumps(public_schemas()[options.name], indent=2))
    return 0
