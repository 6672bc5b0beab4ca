"""The judge at the command line: the settings for `--judge`, the notice after `install`, and `doctor`'s trial."""

from __future__ import annotations

from collections.abc import Iterator

from delegate_verify.cli import terminal
from delegate_verify.contract.settings import Settings, load_settings, read_settings, settings_file
from delegate_verify.errors import InputError
from delegate_verify.hosts.base import Diagnosis, Host
from delegate_verify.judge.addresses import host_of
from delegate_verify.judge.answer import read_answer
from delegate_verify.judge.asking import describe_trouble
from delegate_verify.judge.consult import Judge
from delegate_verify.judge.instructions import INSTRUCTIONS, SCHEMA
from delegate_verify.judge.models import Models
from delegate_verify.judge.question import Ask, Question
from delegate_verify.support.documents import read_text
from delegate_verify.support.editing import edited_yaml, replace_text

CALLS_AT_ONCE = 4
_SAMPLE = "# TASK\n|Count the files.\n\n# REPORT\n|There are 2.\n\n# CALLS, 1 in all\nc1\n|$ ls\n|=> a.txt b.txt"


def settings_for(*, with_judge: bool, host: Host | None = None) -> Settings:
    """Returns the user's settings with the judge turned on or off, for a command that asks a model only if told to.

    With the judge on, the `host`'s own settings apply too. Raises `InputError` if there is then no model to ask.
    """
    if not with_judge:
        return load_settings().model_copy(update={"judge": "off"})
    settings = load_settings(host.settings() if host else None)
    if host is None and not settings.judge_url:
        raise InputError(f"--judge needs an OpenAI-compatible endpoint: set judge_url in {settings_file()}")
    if settings.judge == "off":
        return settings.model_copy(update={"judge": "always"})
    return settings


def name_of_the_model(settings: Settings, host: Host | None = None) -> str:
    """Returns words for the model that the judge will ask, such as "small at localhost" or "hermes's own model"."""
    if settings.judge_url:
        place = host_of(settings.judge_url)
        return f"{settings.judge_model} at {place}" if settings.judge_model else place
    if settings.judge_model:
        return settings.judge_model
    return f"{host.name}'s own model" if host else "your host's own model"


def tell_of_the_judge(*, turn_on: bool) -> None:
    """Tells the user, after an install, whether the judge is on and what it sends where. `turn_on` enables it."""
    settings, _ = read_settings()
    if settings.judge == "off":
        if not turn_on:
            terminal.note("The judge is off. `delegate-verify install --judge` turns it on.")
            return
        _turn_on_the_judge()
    terminal.say(
        f"The judge is on: {name_of_the_model(settings)} reads each subagent's task, calls and files, and your "
        f"messages, less what looks like a secret. `judge: off` in {settings_file()} turns that off."
    )


def _turn_on_the_judge() -> None:
    """Writes `judge: auto` into the user's settings file, and keeps that file's comments and layout."""
    path = settings_file()
    load_settings()  # This raises for an invalid file, which is then left as it is.
    written = read_text(path) if path.exists() else ""
    replace_text(path, edited_yaml(written, lambda document: document.update(judge="auto")))


def diagnose_judge(settings: Settings, ask: Ask | None, *, prove: bool) -> Iterator[Diagnosis]:
    """Yields `doctor`'s line about the judge. With `prove`, and the judge on, it tries one small question on it."""
    model = name_of_the_model(settings)
    if settings.judge == "off":
        yield Diagnosis("ok", "The judge is off, so no model is asked.")
        return
    if not prove:
        yield Diagnosis("ok", f"The judge is set to {settings.judge}, and asks {model}. It was not tried.")
        return
    judge = Judge(settings, Models(ask))
    try:
        answer, _ = judge.put(Question(INSTRUCTIONS, _SAMPLE, SCHEMA, settings.judge_model, timeout=60))
        read_answer(answer, evidence=_SAMPLE)  # This raises if the answer is of no use.
    except Exception as error:
        fix = "Check judge_model, judge_url and DELEGATE_VERIFY_JUDGE_KEY. Until then only plain faults are caught."
        yield Diagnosis("problem", f"The judge does not work: {describe_trouble(error)}", fix)
    else:
        yield Diagnosis("ok", f"The judge answered one small call to {model} in {judge.seconds:.1f} s.")
