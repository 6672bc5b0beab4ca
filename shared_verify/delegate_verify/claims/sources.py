"""Whether the URLs that a report cites were opened."""

from __future__ import annotations

import re

from delegate_verify.context import Context
from delegate_verify.outcome import Outcome, Verdict


def check_sources_opened(context: Context) -> list[Outcome]:
    opened = " ".join(f"{event.url} {event.command}" for event in context.events if event.took_effect)
    missing = Verdict.FAILED if context.complete else Verdict.UNDECIDED
    return [
        Outcome(Verdict.PASSED if url in opened else missing, "source.opened", url, f"{url} is cited and was not opened")
        for url in re.findall(r"https?://[^\s)>\"]*[\w/]", context.report.text)
    ]
