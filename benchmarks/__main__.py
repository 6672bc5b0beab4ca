"""Prints each figure beside its target, and exits 1 if one is missed."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

BENCHMARKS = ("delegation", "tool_calls", "undo", "hermes", "growth", "tokens", "judge", "bad_input")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; all by default")
    names = parser.parse_args().names or BENCHMARKS
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    missed = 0
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["DELEGATE_VERIFY_HOME"] = str(Path(scratch, "home"))
            for figure in import_module(f"benchmarks.{name}").measure(Path(scratch)):
                print(figure, flush=True)
                missed += not figure.holds
    return 1 if missed else 0


sys.exit(main())
