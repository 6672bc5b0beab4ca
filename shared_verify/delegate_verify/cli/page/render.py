"""Fills the page's templates."""

from __future__ import annotations

import base64
import hashlib
import posixpath
from collections.abc import Iterable
from datetime import datetime
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from delegate_verify.cli import wording
from delegate_verify.cli.copies import tone_of
from delegate_verify.cli.page.diffs import Diffs
from delegate_verify.cli.page.trend import trend_of
from delegate_verify.ledger.chain import chains, part_played
from delegate_verify.ledger.entry import Entry
from delegate_verify.ledger.lookup import remarks
from delegate_verify.ledger.statistics import STATUSES, Statistics
from delegate_verify.support.text import counted, cut_middle, shorten, visible

_PACKAGE = "delegate_verify.cli.page"


def render_page(statistics: Statistics, entries: Iterable[Entry], scope: str) -> str:
    """`scope` says which filters were used."""
    environment = Environment(
        loader=PackageLoader(_PACKAGE, ""),
        autoescape=True,
        finalize=_as_plain_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        wording=wording, remarks=remarks, part_played=part_played, counted=counted, statuses=STATUSES
    )
    environment.globals.update(diff_lines=Diffs().lines_of, tone_of=tone_of)
    environment.filters.update(
        number=lambda value: f"{value:,.0f}",
        percent=wording.percent,
        shorten=shorten,
        cut_middle=cut_middle,
        basename=posixpath.basename,
        when=lambda seconds: f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}",
    )
    style, script = (files(_PACKAGE).joinpath(name).read_text("utf-8") for name in ("style.css", "filter.js"))
    policy = f"default-src 'none'; base-uri 'none'; style-src {_digest(style)}; script-src {_digest(script)}"
    return environment.get_template("page.html").render(
        figures=statistics.to_dict(),
        days=sorted(statistics.by_day),
        trend=trend_of(statistics.by_day) if statistics.by_day else None,
        entries=entries,
        chains=chains(statistics.linked),
        scope=scope,
        style=Markup(style),
        script=Markup(script),
        policy=Markup(policy),
    )


def _as_plain_text(value: Any) -> Any:
    """Escaping stops markup, but not a character that reverses or hides the text around it."""
    return visible(value.replace("\r\n", "\n")) if isinstance(value, str) and not isinstance(value, Markup) else value


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
