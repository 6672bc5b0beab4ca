"""A first verdict imports the checks and compiles their patterns, which can be done while a child's tool runs."""

from __future__ import annotations

from functools import cache
from threading import Thread

from .verdict import log

_SAMPLE = {"final_message": "I created a.py.", "events": [{"kind": "write", "path": "a.py", "ok": True}]}


@cache
def warm_up() -> None:
    Thread(target=_judge_a_sample, name="delegate-verify warm-up", daemon=True).start()


def _judge_a_sample() -> None:
    try:
        from delegate_verify import Settings, verify

        verify(_SAMPLE, settings=Settings())
    except Exception:
        log.exception("delegate-verify failed while warming up")
