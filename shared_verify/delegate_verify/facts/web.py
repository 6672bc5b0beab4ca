"""Works out which URLs the child opened, and whether the services that it started answered."""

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
from delegate_verify.facts.steps import Moment, Step
from delegate_verify.shell.words import is_literal
from delegate_verify.support.cached import cached_property
from delegate_verify.support.values import leaves

_BROWSES = re.compile(r"brows|click|playwright|puppeteer|crawl", re.IGNORECASE)
# A command that starts a service: "systemctl restart nginx" or "docker compose up".
_STARTS = re.compile(
    r"(?:systemctl|service|docker|docker-compose|podman|pm2|brew|launchctl) .*\b(?:(?:re)?start|up|run)\b"
)
# "systemctl status nginx".
_ASKS_FOR_STATUS = re.compile(r"(?:systemctl|service) .*\b(?:status|is-active)\b")
# A command that stops a service: "kill 42" or "docker compose down".
_STOPS = re.compile(r"p?kill(?:all)?\b|\S+ .*\b(?:stop|down)\b")
THIS_MACHINE = ("localhost", "127.0.0.1", "0.0.0.0", "[::1]")


class UrlRequest(NamedTuple):
    url: str
    event: int
    failure: str


def bare_url(url: str) -> str:
    """Returns a URL in lower case without its scheme, "www.", query and fragment, which a citation often changes."""
    address = url.partition("://")[2].partition("#")[0].partition("?")[0]
    return unquote(address).lower().removeprefix("www.").rstrip("/")


class Web:
    """Answers questions about the child's HTTP requests."""

    def __init__(self, record: Record, calls: Sequence[ClassifiedCall], actions: Sequence[Action], seen: Seen) -> None:
        """Keeps the evidence from which to tell later which URLs were opened and whether a service was down."""
        self._record, self._calls, self._actions, self._seen = record, calls, actions, seen

    def requests_for(self, url: str) -> list[UrlRequest]:
        """Returns the child's requests for this URL, failed ones too, whatever their scheme, query and fragment."""
        return self._requests.get(bare_url(url), [])

    def may_have_opened(self, url: str) -> bool:
        """True if a loop, a script or a browser could have reached a cited URL, although no call spells it out."""
        return any(bare_url(url).startswith(prefix) for prefix in self._reachable_prefixes)

    @cached_property
    def failed_probe(self) -> ClassifiedCall | None:
        """The child's last look at a service that it had started or deployed, if that look found the service down."""
        record = self._record
        done = [action.call for action in self._actions if action.state == "done"]
        deploys = [call.moment for call in done if call.deed == "publish"]
        launches = [step.moment for step in record.steps if _starts_a_service(step)]
        start = max([*deploys, *launches], default=None)
        if start is None:
            return None
        stop = self._first_stop_after(start)
        calls_while_up = [call for call in self._calls if start < call.moment < stop]
        probes = [call for call in calls_while_up if _is_a_probe(call, is_remote=bool(deploys))]
        if not probes:
            return None
        last = probes[-1]
        if last.failure and found_it_down(record.events[last.event], last.step_in(record)):
            return last
        return None

    def _first_stop_after(self, start: Moment) -> Moment:
        """Returns the moment at which the child next stopped a service, or the end of the record if it never did."""
        for step in self._record.steps:
            if step.moment > start and _STOPS.match(step.head):
                return step.moment
        return len(self._record.events), 0

    @cached_property
    def _requests(self) -> dict[str, list[UrlRequest]]:
        """The child's requests, grouped by their bare URL."""
        requests: dict[str, list[UrlRequest]] = {}
        for call in self._calls:
            for url in self._urls_of(call):
                requests.setdefault(bare_url(url), []).append(UrlRequest(url, call.event, call.failure))
        return requests

    @cached_property
    def _reachable_prefixes(self) -> set[str]:
        """The beginnings of the bare URLs that the child could have opened without spelling them out."""
        prefixes = set()
        for call in self._calls:
            step = call.step_in(self._record)
            if step and step.is_http_client and not call.failure:
                prefixes |= _prefixes_of_computed_urls(step)
        if any(_may_follow_links(call) for call in self._calls):
            hosts = {bare_url(url).partition("/")[0] for url in URL.findall(self._seen.typed)}
            prefixes |= hosts
        return prefixes

    def _urls_of(self, call: ClassifiedCall) -> Iterator[str]:
        """Yields the URLs that a call names: in its command, in its `url` field, or else in its arguments."""
        event = self._record.events[call.event]
        if step := call.step_in(self._record):
            yield from urls_in(step)
        elif event.url:
            yield event.url
        else:
            for _, value in leaves(event.args):
                yield from URL.findall(str(value))


def _prefixes_of_computed_urls(step: Step) -> set[str]:
    """Returns the fixed beginning of each URL that an HTTP command builds at run time. "" stands for any URL.

    `curl https://example.com/page/$n` gives "example.com/page".
    """
    prefixes = set()
    for word in step.command.argv:
        is_an_output_format = "%{" in word  # As in `curl -w %{http_code}`.
        if not is_literal(word) and not is_an_output_format:
            fixed_part = re.split(r"[${\[]", word)[0]
            prefixes.add(bare_url(fixed_part))
    if "xargs" in step.event.command or not urls_in(step):
        prefixes.add("")
    return prefixes


def _may_follow_links(call: ClassifiedCall) -> bool:
    """True for a browser, and for an unknown tool or script that did not fail. Either may open any page of a site."""
    if _BROWSES.search(call.name):
        return True
    return call.effect == "unknown" and not call.failure


def _starts_a_service(step: Step) -> bool:
    """True if a command started something that keeps running: in the background, or through a service manager."""
    if step.exit_code or step.only_looks:
        return False
    return step.is_in_background or _STARTS.match(step.head) is not None


def _is_a_probe(call: ClassifiedCall, *, is_remote: bool) -> bool:
    """True if a call may check whether a service is up: a status command, or a request that only reads.

    The request must go to this machine, unless the service `is_remote` because it was deployed.
    """
    if _ASKS_FOR_STATUS.match(call.name):
        return True
    if call.effect != "reads" or "://" not in call.target:
        return False
    return is_remote or bare_url(call.target).startswith(THIS_MACHINE)
