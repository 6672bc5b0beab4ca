"""The judge at the command line: `--judge`, the word at `install`, and the proof in `doctor`."""

from __future__ import annotations

from collections.abc import Iterator

from delegate_verify.cli import terminal
from delegate_verify.contract.settings import Settings, load_settings, read_settings, settings_file
from delegate_verify.errors import InputError
from delegate_verify.hosts.base import Diagnosis, Host
from delegate_verify.judge.addresses import host_of
from delegate_verify.judge.question import Ask
from delegate_verify.support.documents import read_text
from delegate_verify.support.editing import edited_yaml, replace_text

CALLS_AT_ONCE = 4
_SAMPLE = "# TASK\n|Count the files.\n\n# REPORT\n|There are 2.\n\n# CALLS, 1 in all\nc1\n|$ ls\n|=> a.txt b.txt"


def settings_for(*, with_judge: bool, host: Host | None = None) -> Settings:
    """Returns the settings for a command that asks a model only when told to. `host` lends its own."""
    settings = load_settings(host.settings() if host and with_judge else None)
    if with_judge and not settings.judge_url and host is None:
        raise InputError(f"--judge needs an OpenAI-compatible endpoint: set judge_url in {settings_file()}")
    mode = "off" if not with_judge else "always" if settings.judge == "off" else settings.judge
    return settings.model_copy(update={"judge": mode})


def name_of_the_model(settings: Settings, host: Host | None = None) -> str:
    if settings.judge_url:
        place = host_of(settings.judge_url)
        return f"{settings.judge_model} at {place}" if settings.judge_model else place
    return settings.judge_model or (f"{host.name}'s own model" if host else "your host's own model")


def tell_of_the_judge(*, turn_on: bool) -> None:
    """Says after an install what the judge will send where."""
    settings = read_settings()[0]
    if settings.judge == "off" and not turn_on:
        terminal.note("The judge is off. `delegate-verify install --judge` turns it on.")
        return
    if settings.judge == "off":
        _turn_on()
    terminal.say(
        f"The judge is on: {name_of_the_model(settings)} reads each subagent's task, calls and files, and your "
        f"messages, less what looks like a secret. `judge: off` in {settings_file()} turns that off."
    )


def _turn_on() -> None:
    """Keeps the file's comments and layout."""
    path = settings_file()
    load_settings()  # A file that cannot be read whole is left as it is.
    written = read_text(path) if path.exists() else ""
    replace_text(path, edited_yaml(written, lambda document: document.update(judge="auto")))


def diagnose_judge(settings: Settings, ask: Ask | None, *, prove: bool) -> Iterator[Diagnosis]:
    from delegate_verify.judge.answer import read_answer
    from delegate_verify.judge.asking import describe_trouble
    from delegate_verify.judge.consult import Judge
    from delegate_verify.judge.instructions import INSTRUCTIONS, SCHEMA
    from delegate_verify.judge.models import Models
    from delegate_verify.judge.question import Question

    model = name_of_the_model(settings)
    if settings.judge == "off":
        yield Diagnosis("ok", "The judge is off, so no model is asked.")
    elif not prove:
        yield Diagnosis("ok", f"The judge is set to {settings.judge}, and asks {model}. It was not tried.")
    else:
        judge = Judge(settings, Models(ask))
        try:
            read_answer(judge.put(Question(INSTRUCTIONS, _SAMPLE, SCHEMA, settings.judge_model, 60))[0], _SAMPLE)
            yield Diagnosis("ok", f"The judge answered one small call to {model} in {judge.seconds:.1f} s.")
        except Exception as error:
            fix = "Check judge_model, judge_url and DELEGATE_VERIFY_JUDGE_KEY. Until then only plain faults are caught."
            yield Diagnosis("problem", f"The judge does not work: {describe_trouble(error)}", fix)
