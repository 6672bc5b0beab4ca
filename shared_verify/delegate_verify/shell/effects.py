"""Recognises commands that change something outside the machine, which a second attempt could not safely repeat."""

from __future__ import annotations

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from delegate_verify.shell.git import git_call
from delegate_verify.shell.model import SimpleCommand
from delegate_verify.shell.read_only import only_reads
from delegate_verify.shell.script import parse
from delegate_verify.shell.words import split_arguments, word_set

# Each phrase is a program and the words that must follow it, in order.
_PHRASES = {
    "a push": "docker push, podman push, hg push, helm push",
    "a release": (
        "npm publish, pnpm publish, yarn publish, bun publish, cargo publish, twine upload, uv publish, "
        "poetry publish, flit publish, hatch publish, gem push, dotnet nuget push, mvn deploy, mvnw deploy, "
        "gradle publish, gradlew publish, gh release create, gh release upload"
    ),
    "a deploy": (
        "kubectl apply, kubectl create, kubectl delete, kubectl patch, kubectl scale, kubectl set, "
        "kubectl rollout restart, kubectl rollout undo, helm install, helm upgrade, helm uninstall, terraform apply, "
        "terraform destroy, tofu apply, tofu destroy, pulumi up, railway up, wrangler publish, ansible-playbook"
    ),
    "a migration": (
        "alembic upgrade, alembic downgrade, manage.py migrate, django-admin migrate, flask db upgrade, "
        "rails db:migrate, rake db:migrate, prisma migrate deploy, prisma migrate dev, prisma db push, "
        "flyway migrate, liquibase update, knex migrate:latest, sequelize db:migrate, artisan migrate, "
        "diesel migration run, sqlx migrate run, dotnet ef database update, goose up"
    ),
    "a change on the code host": (
        "gh pr create, gh pr merge, gh pr comment, gh pr review, gh pr close, gh issue create, gh issue comment, "
        "gh issue close, gh repo create, gh repo delete, gh workflow run, glab mr create, glab mr merge"
    ),
    "a message": "sendmail, mail, mailx, msmtp",
}
# The same table by program: the words that must follow the program, and the effect that they have.
_EFFECTS: dict[str, list[tuple[list[str], str]]] = {}
for _effect, _phrases in _PHRASES.items():
    for _program, *_words in map(str.split, _phrases.split(",")):
        _EFFECTS.setdefault(_program, []).append((_words, _effect))

_DEPLOYERS = word_set(
    "aws az cap cdk firebase fly flyctl gcloud kamal netlify sam serverless sls vercel wrangler "
    "bun just make mise npm pnpm rake task yarn"
)
_INTERPRETER = re.compile(r"python[0-9.]*|php|bash|sh|node")
# The name of a deploy script or task, such as `deploy`, `deploy:prod` or `deploy.sh`.
_DEPLOY_NAME = re.compile(r"deploy(?:[:_-](?:prod|production|staging|dev))?(?:\.\w+)?")
_COPIERS = word_set("scp rsync rclone gsutil aws")
# The start of `user@host:/srv` or `s3://bucket`.
_REMOTE_PATH = re.compile(r"[\w.@-]++:")
_CURL_VALUED = word_set("-X --request -d -F -T -H --header -o --output -u -A -e -b -c -w -m -x -D")
_CURL_BODY_OPTIONS = ("-d", "--data", "--data-binary", "--data-raw", "--data-urlencode", "--json", "-F", "--form")
# The start of curl's `@report.json` or `field=@photo.png`.
_FILE_AS_BODY = re.compile(r"(?:\w++=)?@[\w./~]")
_REHEARSALS = ("--dry-run", "--dryrun", "--help", "--check", "--plan", "--sql", "--pretend")
_DRY_RUN = word_set("--dry-run --dry-run=client --dry-run=server --dry-run=true")
_CHANGING_METHODS = word_set("POST PUT PATCH DELETE")


def outside_effect(line: str) -> str | None:
    """Returns the first thing that a command line does outside the machine, such as "a deploy", or None."""
    for command in parse(line).commands:
        if effect := effect_of(command):
            return effect
    return None


def effect_of(command: SimpleCommand) -> str | None:
    """Returns what a command does outside the machine, such as "a push" or "an upload", or None if nothing is known."""
    name, *words = command.argv
    if not command.certain:  # It may never run, as in a function's body.
        return None
    # curl may send data even though it changes no file here.
    if name != "curl" and only_reads(command):
        return None
    if any(word.startswith(_REHEARSALS) for word in words):
        return None
    if call := git_call(command):
        return "a push" if call.subcommand == "push" else None
    operands = [word for word in words if not word.startswith("-")]
    if _INTERPRETER.fullmatch(name) and operands:
        name = operands.pop(0).rpartition("/")[2]
    if _deploys(name, operands):
        return "a deploy"
    if _uploads(name, words, operands):
        return "an upload"
    for phrase, effect in _EFFECTS.get(name, ()):
        if _has_phrase_near_start(operands, phrase):
            return effect
    return None


def is_rehearsal(command: SimpleCommand) -> bool:
    """True for a dry run of a known outside action, such as a push, which a `stop_when` pattern should let through.

    A project's own script never counts, since it may ignore `--dry-run`.
    """
    name, *words = command.argv
    if "--no-dry-run" in words:
        return False
    if name == "git":
        # `git_call` gives None for a dry run.
        return "push" in words and git_call(command) is None
    if "--" in words or _DRY_RUN.isdisjoint(words):
        return False
    operands = [word for word in words if not word.startswith("-")]
    return any(operands[: len(phrase)] == phrase for phrase, _ in _EFFECTS.get(name, ()) if phrase)


def _deploys(name: str, operands: list[str]) -> bool:
    """True if the program is a deploy script, or a cloud tool or task runner that is told to `deploy`."""
    if _DEPLOY_NAME.fullmatch(name):
        return True
    if name not in _DEPLOYERS:
        return False
    if {"install", "add", "list", "ls"} & set(operands):
        return False  # "deploy" is then the name of a package.
    return any(map(_DEPLOY_NAME.fullmatch, operands[:3]))


def _has_phrase_near_start(operands: list[str], phrase: list[str]) -> bool:
    """True if the operands start with the phrase, perhaps after option values, as in `kubectl -n shop apply`."""
    return any(operands[start : start + len(phrase)] == phrase for start in range(3))


def _uploads(name: str, words: Sequence[str], operands: list[str]) -> bool:
    """True if a copying tool or an HTTP client sends data to another machine."""
    if name in _COPIERS:
        return _copies_to_remote(name, operands)
    if name == "curl":
        return _curl_uploads(words, operands)
    if any(map(_is_this_machine, operands)):
        return False
    if name == "wget":
        return any(word.startswith(("--post-", "--body-")) for word in words)
    if name in ("http", "https", "xh"):
        return not _CHANGING_METHODS.isdisjoint(operands[:1])
    return False


def _copies_to_remote(name: str, operands: list[str]) -> bool:
    """True if a tool such as `scp` or `aws s3 cp` copies to a destination on another machine."""
    if len(operands) < 2 or not _REMOTE_PATH.match(operands[-1]):
        return False
    has_copy_subcommand = bool({"cp", "mv", "sync", "rsync", "copy"} & set(operands))
    return name in ("scp", "rsync") or has_copy_subcommand


def _curl_uploads(words: Sequence[str], operands: list[str]) -> bool:
    """True if curl makes a changing request, such as a POST, that goes to another machine or carries a file."""
    arguments = split_arguments(words, _CURL_VALUED)
    has_body = arguments.has(*_CURL_BODY_OPTIONS, "-T", "--upload-file") and not arguments.has("-G", "--get")
    method = arguments.value("-X", "--request")
    is_changing = method.upper() in _CHANGING_METHODS if method else has_body
    if not is_changing:
        return False
    # A plain request to this machine is the child trying its own server. A file goes to a store or a tunnel.
    names_a_file = arguments.has("-T", "--upload-file") or any(map(_FILE_AS_BODY.match, words))
    if has_body and names_a_file:
        return True
    return not any(map(_is_this_machine, operands))


def _is_this_machine(address: str) -> bool:
    """True if a URL, or a bare `host:port`, points at the loopback interface, where a request is no upload."""
    url = address if "//" in address else f"//{address}"
    try:
        return urlsplit(url).hostname in ("localhost", "127.0.0.1", "0.0.0.0", "::1")
    except ValueError:
        return False
