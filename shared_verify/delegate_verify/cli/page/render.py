"""Fills the page's templates."""

from __future__ import annotations

import base64
import hashlib
import posixpath
from collections.abc import Iterable, Mapping
from datetime import datetime
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from delegate_verify.cli import score_wording, wording
from delegate_verify.cli.copies import tone_of
from delegate_verify.cli.page.diffs import Diffs
from delegate_verify.cli.page.trend import trend_of
from delegate_verify.ledger.chain import part_played
from delegate_verify.ledger.entry import Entry, Summary
from delegate_verify.ledger.scorecard import SCORED, Score, score_of
from delegate_verify.ledger.statistics import Statistics
from delegate_verify.support.text import counted, cut_middle, shorten, visible

_PACKAGE = "delegate_verify.cli.page"


def render_page(
    statistics: Statistics, entries: Iterable[Entry], chains: Mapping[str, list[Summary]], filters: str
) -> str:
    """Returns the report as one self-contained HTML page, which lists `entries` beneath the statistics.

    Its security policy lets only our own style sheet and script run, and lets nothing be fetched.
    """
    style = files(_PACKAGE).joinpath("style.css").read_text("utf-8")
    script = files(_PACKAGE).joinpath("filter.js").read_text("utf-8")
    policy = f"default-src 'none'; base-uri 'none'; style-src {_policy_hash(style)}; script-src {_policy_hash(script)}"
    return (
        _template_environment()
        .get_template("page.html")
        .render(
            statistics=statistics,
            entries=entries,
            chains=chains,
            filters=filters,
            style=Markup(style),
            script=Markup(script),
            policy=Markup(policy),
        )
    )


def _template_environment() -> Environment:
    """Returns a Jinja environment that escapes every value, with the functions and filters that the templates use."""
    environment = Environment(
        loader=PackageLoader(_PACKAGE, ""),
        autoescape=True,
        finalize=_escape_control_characters,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        wording=wording,
        score_wording=score_wording,
        ALL_SCORES=list(Score),
        SCORED=SCORED,
        score_of=score_of,
        trend_of=trend_of,
        part_played=part_played,
        counted=counted,
        diff_lines=Diffs().lines_of,
        tone_of=tone_of,
    )
    environment.filters.update(
        number=lambda value: f"{value:,.0f}",
        percent=wording.percent,
        shorten=shorten,
        cut_middle=cut_middle,
        basename=posixpath.basename,
        when=lambda seconds: f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}",
    )
    return environment


def _escape_control_characters(value: Any) -> Any:
    """Returns a template's value with characters that hide or reverse text spelt out, which HTML escaping misses."""
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return visible(value.replace("\r\n", "\n"))


def _policy_hash(source: str) -> str:
    """Returns the hash by which a Content-Security-Policy allows this inline style sheet or script."""
    digest = hashlib.sha256(source.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"
