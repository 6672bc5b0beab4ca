"""Warnings about rules that are valid as written, but may not do what their author meant."""

from __future__ import annotations

import contextlib
import difflib
import re
from collections.abc import Iterable, Iterator

from delegate_verify.codes import CODES, RETIRED
from delegate_verify.contract.check import check_types
from delegate_verify.contract.model import Contract
from delegate_verify.contract.settings import Settings, settings_file
from delegate_verify.errors import InputError
from delegate_verify.facts.verbs import verb_in
from delegate_verify.outcome import Outcome, Verdict
from delegate_verify.support.documents import encoding_remark, read_bytes
from delegate_verify.support.text import shorten


def note_guessed_encoding(data: bytes, name: str) -> Iterator[Outcome]:
    """Yields a warning if a file is not UTF-8, so that its encoding had to be guessed."""
    if remark := encoding_remark(data, name):
        yield Outcome(Verdict.WARNING, "encoding", name, remark, f"Save {name} as UTF-8.")


def note_settings(settings: Settings) -> Iterator[Outcome]:
    """Yields the warnings about the user's settings: the file's encoding, unknown codes, and patterns that fail."""
    # A file that is absent needs no remark, and one that cannot be read is reported as an invalid setting.
    with contextlib.suppress(InputError):
        path = settings_file()
        yield from note_guessed_encoding(read_bytes(path), str(path))
    yield from note_unknown_codes(settings.checks, "the settings")
    yield from note_void_patterns(settings.contract, "the settings")


def note_unknown_codes(codes: Iterable[str], source: str) -> Iterator[Outcome]:
    """Yields a warning for each key of a `checks` setting that is no finding's code, and so turns nothing down."""
    known = {name for code in (*CODES, *RETIRED) for name in (code, code.partition(".")[0])}
    for code in codes:
        name = code.removesuffix(".*")
        if name in known:
            continue
        plugin_types = check_types().keys() - known
        if name.partition(".")[0] in plugin_types:
            continue
        close = difflib.get_close_matches(name[:60].lower(), sorted(known), n=1, cutoff=0.8)
        # A plugin's check may give any code, so with one installed only a near miss is taken for a typo.
        if plugin_types and not close:
            continue
        guess = f"; did you mean {close[0]!r}?" if close else ""
        reason = f"`checks` in {source} names {shorten(code, 60)!r}, which is no finding's code{guess}"
        yield Outcome(Verdict.WARNING, "rule.void", code, reason, f"Correct it in {source}.")


def note_void_patterns(contract: Contract, source: str) -> Iterator[Outcome]:
    """Yields a warning for each pattern of a contract that is valid but will probably never match."""
    yield from _note_unprintable_patterns(contract, source)
    command_patterns = [pattern for stop in contract.stop_when for pattern in stop.command]
    for pattern in command_patterns:
        if _looks_like_a_tool(pattern):
            reason = (
                f"The stop_when command {shorten(pattern, 60)!r} in {source} looks like a tool's name, and a command "
                "pattern stops no tool; write it as {tool: ...}"
            )
            yield Outcome(Verdict.WARNING, "rule.void", pattern, reason, f"Correct it in {source}.")


def _looks_like_a_tool(pattern: str) -> bool:
    """True if a `stop_when` command is more like a tool's name, such as `gmail_send`, and so earns a warning.

    `pg_dump` is not, since it has no verb, and neither is the file `send_mail.sh`.
    """
    if not re.fullmatch(r"[\w*?-]*_[\w*?-]*", pattern):
        return False
    return "__" in pattern or pattern.startswith("mcp_") or verb_in(pattern) is not None


def _note_unprintable_patterns(contract: Contract, source: str) -> Iterator[Outcome]:
    """Yields a warning for each path pattern that holds a control character.

    In double quotes, YAML and JSON read the backslash of a Windows path as the start of a tab or a line break.
    """
    stops = (pattern for stop in contract.stop_when for pattern in stop.path)
    for pattern in (*contract.boundaries.allow, *contract.boundaries.deny, *stops):
        if not pattern.isprintable():
            reason = f"The pattern {pattern[:60]!r} in {source} holds an unprintable character, so it may match nothing"
            yield Outcome(Verdict.WARNING, "rule.void", "", reason, "Write one pattern to an entry, with / in paths.")
