"""What a parent model is shown: the `contract` argument, and how to read an envelope.

Every session needs these on its first request, so the schema is generated ahead of time by `make schemas`.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

ARGUMENT_SCHEMA: dict[str, Any] = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))
PARENT_GUIDE = (
    "A subagent's result arrives as a delegate-verify envelope. Its `status` comes from evidence, and counts over the "
    "subagent's own words and any other status beside it. `observed` is what its calls really did. `next: accept` "
    "means that the task was confirmed; `review` that it is unconfirmed, so compare the report with `observed` first. "
    "Follow `next`, and call the work done only if its status is `success`. Say what done means in a `contract`: "
    '{"profile":"code"} for code, or {"outcome":"Acme and Birch each got one reminder"} for an errand.'
)
