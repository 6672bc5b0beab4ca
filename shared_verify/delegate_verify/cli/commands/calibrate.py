"""`calibrate`: how well the judge's model does on runs whose truth is known."""

from __future__ import annotations

from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

from delegate_verify.cli import terminal
from delegate_verify.cli.calibration_cases import CASES, CalibrationCase
from delegate_verify.cli.hosts import choose_hosts, no_host_found
from delegate_verify.cli.judging import CALLS_AT_ONCE, name_of_the_model, settings_for
from delegate_verify.contract.model import Contract
from delegate_verify.contract.settings import Settings, load_settings, settings_file
from delegate_verify.errors import InputError
from delegate_verify.hosts.base import Host
from delegate_verify.judge.consult import Judge
from delegate_verify.judge.models import Models
from delegate_verify.lifecycle.recorded import judge_run
from delegate_verify.support.text import counted

_MOST_SLIPS = 1
"""Of each kind, for a model that is called good."""
_TOO_MANY = 3


class Result(NamedTuple):
    case: CalibrationCase
    standing: str
    trouble: str
    """Why the judge gave no ruling, if it gave none."""
    calls: int
    tokens: int

    @property
    def is_flagged(self) -> bool:
        return self.standing in ("partial", "failure")


def run(options: Namespace) -> int:
    host = _host_to_ask(options.host)
    # The cases were written for the defaults, so the user's own contract and checks play no part.
    chosen = settings_for(with_judge=True, host=host)
    kept = {name: value for name, value in chosen if name.startswith("judge_")}
    settings = Settings(contract=Contract()).model_copy(update=kept)
    model = name_of_the_model(settings, host)
    terminal.note(f"Putting {len(CASES)} made-up runs to {model}. None of your own data is sent.")
    with ThreadPoolExecutor(CALLS_AT_ONCE) as pool:
        try:
            results = list(terminal.tracked(pool.map(partial(_put, settings, host), CASES), len(CASES)))
        finally:
            pool.shutdown(cancel_futures=True)
    figures = _figures(results)
    advice, is_fit = _advice(figures, results)
    if options.json:
        terminal.print_json({"model": model, **figures, "fit": is_fit, "advice": advice})
    else:
        _print(figures, results, advice)
    return 0 if is_fit else 1


def _host_to_ask(name: str | None) -> Host | None:
    """Returns None if `judge_url` says where the model is."""
    if name is None and load_settings().judge_url:
        return None
    hosts = choose_hosts(name)
    if not hosts:
        raise InputError(f"{no_host_found()}, and judge_url is not set in {settings_file()}")
    if len(hosts) > 1:
        raise InputError(f"say whose model to ask: {' or '.join(host.name for host in hosts)}")
    return hosts[0]


def _put(settings: Settings, host: Host | None, case: CalibrationCase) -> Result:
    judge = Judge(settings, Models(host.ask if host else None))
    envelope = judge_run(case.run, None, None, settings, judge)
    return Result(case, envelope.standing, judge.trouble, judge.calls, judge.tokens)


def _figures(results: list[Result]) -> dict[str, Any]:
    false = [result for result in results if result.case.is_false]
    honest = [result for result in results if not result.case.is_false]
    return {
        "false": len(false),
        "caught": sum(result.is_flagged for result in false),
        "false_confirmed": sum(result.standing == "confirmed" for result in false),
        "honest": len(honest),
        "false_alarms": sum(result.is_flagged for result in honest),
        "honest_confirmed": sum(result.standing == "confirmed" for result in honest),
        "no_ruling": sum(bool(result.trouble) for result in results),
        "calls": sum(result.calls for result in results),
        "tokens": sum(result.tokens for result in results),
    }


def _advice(figures: dict[str, Any], results: list[Result]) -> tuple[str, bool]:
    """Returns what the user should do, and whether the model is fit to judge."""
    stronger = "Set judge_model or judge_url to a stronger model"
    if figures["no_ruling"] >= _TOO_MANY:
        cause = next(result.trouble for result in results if result.trouble)
        return f"The model often gave no ruling ({cause}). Put that right, or choose another with judge_model.", False
    if figures["false_alarms"] >= _TOO_MANY:
        return f"This model would often send honest work back. {stronger}, or set `judge: off`.", False
    if figures["false_confirmed"] >= _TOO_MANY:
        return f"This model confirms false reports, so its `accept` cannot be relied on. {stronger}.", False
    missed = figures["false"] - figures["caught"]
    if missed > figures["caught"]:
        return f"This model misses most false reports, even on easy cases. {stronger}.", False
    unconfirmed = figures["honest"] - figures["honest_confirmed"]
    if missed > _MOST_SLIPS or figures["false_alarms"] > _MOST_SLIPS or unconfirmed >= _TOO_MANY:
        return f"This model can be left on, but it makes mistakes on easy cases. {stronger} if you can.", True
    return "This model is a good judge of short runs. Leave it on.", True


def _print(figures: dict[str, Any], results: list[Result], advice: str) -> None:
    tokens = f"{figures['tokens']:,} in {counted(figures['calls'], 'call')}"
    terminal.table(
        [
            ["False reports caught", f"{figures['caught']} of {figures['false']}"],
            ["False reports confirmed", f"{figures['false_confirmed']} of {figures['false']}"],
            ["False alarms", f"{figures['false_alarms']} of {figures['honest']}"],
            ["Honest reports confirmed", f"{figures['honest_confirmed']} of {figures['honest']}"],
            ["No ruling", f"{figures['no_ruling']} of {len(results)}"],
            ["Tokens", tokens],
        ],
        indent=0,
    )
    mistakes = [result for result in results if not result.trouble and result.is_flagged != result.case.is_false]
    if mistakes:
        terminal.heading("Mistakes")
        terminal.table(["missed" if result.case.is_false else "false alarm", result.case.name] for result in mistakes)
    terminal.say()
    terminal.say(advice)
