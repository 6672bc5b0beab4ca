"""Commands that change something outside the machine, which a second attempt could not safely repeat."""

from __future__ import annotations

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from delegate_verify.shell.git import git_call
from delegate_verify.shell.model import SimpleCommand, once_per_command
from delegate_verify.shell.read_only import only_reads
from delegate_verify.shell.script import parse
from delegate_verify.shell.words import names, split_arguments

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
_EFFECTS: dict[str, list[tuple[list[str], str]]] = {}
for _effect, _phrases in _PHRASES.items():
    for _program, *_words in map(str.split, _phrases.split(",")):
        _EFFECTS.setdefault(_program, []).append((_words, _effect))

_DEPLOYERS = names(
    "aws az cap cdk firebase fly flyctl gcloud kamal netlify sam serverless sls vercel wrangler "
    "bun just make mise npm pnpm rake task yarn"
)
_LAUNCHERS = re.compile(r"python[0-9.]*|php|bash|sh|node")
_DEPLOY_NAME = re.compile(r"deploy(?:[:_-](?:prod|production|staging|dev))?(?:\.\w+)?")
_COPIERS = names("scp rsync rclone gsutil aws")
_REMOTE_PATH = re.compile(r"[\w.@-]++:")
_CURL_VALUED = names("-X --request -d -F -T -H --header -o --output -u -A -e -b -c -w -m -x -D")
_CURL_SENDS = ("-d", "--data", "--data-binary", "--data-raw", "--data-urlencode", "--json", "-F", "--form")
_FILE_AS_BODY = re.compile(r"(?:\w++=)?@[\w./~]")
_REHEARSALS = ("--dry-run", "--dryrun", "--help", "--check", "--plan", "--sql", "--pretend")
_DRY_RUN = names("--dry-run --dry-run=client --dry-run=server --dry-run=true")


def outside_effect(line: str) -> str | None:
    """The first such effect in the line, as a noun with its article."""
    return next(filter(None, map(effect_of, parse(line).commands)), None)


@once_per_command
def effect_of(command: SimpleCommand) -> str | None:
    name, *words = command.argv
    if not command.certain or (name != "curl" and only_reads(command)):
        return None
    if any(word.startswith(_REHEARSALS) for word in words):
        return None
    if call := git_call(command):
        return "a push" if call.subcommand == "push" else None
    operands = [word for word in words if not word.startswith("-")]
    if _LAUNCHERS.fullmatch(name) and operands:
        name = operands.pop(0).rpartition("/")[2]
    if _DEPLOY_NAME.fullmatch(name) or (name in _DEPLOYERS and _is_deploy(operands)):
        return "a deploy"
    if _uploads(name, words, operands):
        return "an upload"
    return next((effect for phrase, effect in _EFFECTS.get(name, ()) if _holds(operands, phrase)), None)


def is_rehearsal(command: SimpleCommand) -> bool:
    """Whether a known tool is told only to show what it would do. A script may ignore such an option."""
    name, *words = command.argv
    if "--no-dry-run" in words:
        return False
    if name == "git":
        return "push" in words and git_call(command) is None
    operands = [word for word in words if not word.startswith("-")]
    is_known = any(phrase and operands[: len(phrase)] == phrase for phrase, _ in _EFFECTS.get(name, ()))
    return is_known and "--" not in words and not _DRY_RUN.isdisjoint(words)


def _is_deploy(operands: list[str]) -> bool:
    return any(map(_DEPLOY_NAME.fullmatch, operands[:3])) and not {"install", "add", "list", "ls"} & set(operands)


def _holds(operands: list[str], phrase: list[str]) -> bool:
    # An option's value may stand first, as in `kubectl -n shop apply`.
    return any(operands[start : start + len(phrase)] == phrase for start in range(3))


def _uploads(name: str, words: Sequence[str], operands: list[str]) -> bool:
    if name in _COPIERS:
        copies = name in ("scp", "rsync") or bool({"cp", "mv", "sync", "rsync", "copy"} & set(operands))
        return copies and len(operands) > 1 and _REMOTE_PATH.match(operands[-1]) is not None
    if name == "curl":
        arguments = split_arguments(words, _CURL_VALUED)
        method = (arguments.value("-X", "--request") or "").upper()
        sends = arguments.has(*_CURL_SENDS, "-T", "--upload-file") and not arguments.has("-G", "--get")
        changes = method in ("POST", "PUT", "PATCH", "DELETE") or (sends and not method)
        # A plain request to this machine is the child trying its own server. A file goes to a store or a tunnel.
        if sends and (arguments.has("-T", "--upload-file") or any(map(_FILE_AS_BODY.match, words))):
            return changes
    elif name == "wget":
        changes = any(word.startswith(("--post-", "--body-")) for word in words)
    else:
        changes = name in ("http", "https", "xh") and bool({"POST", "PUT", "PATCH", "DELETE"} & set(operands[:1]))
    return changes and not any(map(_is_this_machine, operands))


def _is_this_machine(word: str) -> bool:
    try:
        return urlsplit(word if "//" in word else f"//{word}").hostname in ("localhost", "127.0.0.1", "0.0.0.0", "::1")
    except ValueError:
        return False
