"""The command line."""

from __future__ import annotations

import json
import sys
from pathlib import Path


def main() -> int:
    from delegate_verify import plugins
    from delegate_verify.recorded import verify

    if sys.argv[1] == "audit":
        for line in Path(sys.argv[2]).read_text().split("\n"):
            if line:
                run = json.loads(line)
                print(json.dumps({"id": run["id"], "envelope": verify(run).to_dict()}))
    else:
        for line in plugins.hosts()[sys.argv[2]].install(lambda _: True):
            print(line)
    return 0
