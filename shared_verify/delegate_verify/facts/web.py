"""The URLs that the child opened, and how the services that it started answered."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from delegate_verify.facts.actions import Action
from delegate_verify.facts.calls import URL, ClassifiedCall, urls_in
from delegate_verify.facts.failures import found_it_down
from delegate_verify.facts.record import Record
from delegate_verify.facts.seen import Seen
from delegate_verify.facts.steps import HTTP_CLIENTS, Step
from delegate_verify.shell.words import is_literal
from delegate_verify.support.cached import cached_property
from delegate_verify.support.values import leaves

_BROWSES = re.compile(r"brows|click|playwright|puppeteer|crawl", re.IGNORECASE)
_STARTS = re.compile(
    r"(?:systemctl|service|docker|docker-compose|podman|pm2|brew|launchctl) .*\b(?:(?:re)?start|up|run)\b"
)
_ASKS_THE_SYSTEM = re.compile(r"(?:systemctl|service) .*\b(?:status|is-active)\b")
_STOPS = re.compile(r"p?kill(?:all)?\b|\S+ .*\b(?:stop|down)\b")
THIS_MACHINE = ("localhost", "127.0.0.1", "0.0.0.0", "[::1]")


class UrlRequest(NamedTuple):
    url: str
    event: int
    failure: str


def bare_url(url: str) -> str:
    """Returns a URL without the parts that a citation often drops or adds."""
    address = url.partition("://")[2].partition("#")[0].partition("?")[0]
    return unquote(address).lower().removeprefix("www.").rstrip("/")


class Web:
    def __init__(self, record: Record, calls: Sequence[ClassifiedCall], actions: Sequence[Action], seen: Seen) -> None:
        self._record, self._calls, self._actions, self._seen = record, calls, actions, seen

    def requests_for(self, url: str) -> list[UrlRequest]:
        return self._requests.get(bare_url(url), [])

    def may_have_opened(self, url: str) -> bool:
        """Whether a loop, a script or a browser could have reached a URL that no call spells out."""
        return any(bare_url(url).startswith(prefix) for prefix in self._roamed)

    @cached_property
    def failed_probe(self) -> ClassifiedCall | None:
        """The last probe of something that the child started or deployed, if it found that thing down."""
        record = self._record
        deployed = [one.call.moment for one in self._actions if one.state == "done" and one.call.deed == "publish"]
        launched = [step.moment for step in record.steps if _starts_a_service(step)]
        if not (deployed or launched):
            return None
        start = max([*deployed, *launched])
        end = min((one.moment for one in record.steps if one.moment > start and _STOPS.match(one.head)), default=None)
        probes = [
            call
            for call in self._calls
            if start < call.moment and (end is None or call.moment < end) and _probes(call, is_remote=bool(deployed))
        ]
        if not probes or not (last := probes[-1]).failure:
            return None
        step = None if last.is_tool else record.step_at[last.moment]
        return last if found_it_down(record.events[last.event], step) else None

    @cached_property
    def _requests(self) -> dict[str, list[UrlRequest]]:
        found: dict[str, list[UrlRequest]] = {}
        for call in self._calls:
            for url in self._urls_of(call):
                found.setdefault(bare_url(url), []).append(UrlRequest(url, call.event, call.failure))
        return found

    @cached_property
    def _roamed(self) -> set[str]:
        """The beginnings of the addresses that were built at run time. An empty one stands for any."""
        record, prefixes = self._record, set[str]()
        for call in (call for call in self._calls if not call.failure):
            step = None if call.is_tool else record.step_at[call.moment]
            if step and step.program in HTTP_CLIENTS:
                words = [word for word in step.command.argv if not is_literal(word)]
                prefixes.update(bare_url(re.split(r"[${\[]", word)[0]) for word in words if "%{" not in word)
                prefixes.update([""] if "xargs" in step.event.command or not urls_in(step) else [])
        if any(_BROWSES.search(one.name) or (one.effect == "unknown" and not one.failure) for one in self._calls):
            prefixes.update(bare_url(url).partition("/")[0] for url in URL.findall(self._seen.typed))
        return prefixes

    def _urls_of(self, call: ClassifiedCall) -> Iterator[str]:
        event = self._record.events[call.event]
        if not call.is_tool:
            yield from urls_in(self._record.step_at[call.moment])
        elif event.url:
            yield event.url
        else:
            yield from (url for _, value in leaves(event.args) for url in URL.findall(str(value)))


def _starts_a_service(step: Step) -> bool:
    is_launch = step.command.background or step.event.background or _STARTS.match(step.head)
    return bool(is_launch) and not step.exit_code and not step.only_looks


def _probes(call: ClassifiedCall, *, is_remote: bool) -> bool:
    is_request = call.effect == "reads" and "://" in call.target
    is_near = is_remote or bare_url(call.target).startswith(THIS_MACHINE)
    return (is_request and is_near) or _ASKS_THE_SYSTEM.match(call.name) is not None
