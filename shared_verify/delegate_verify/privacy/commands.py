"""The secrets that a command line hands to a program, on its input or after an option."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from delegate_verify.shell import SimpleCommand, parse
from delegate_verify.shell.words import names, split_arguments
from delegate_verify.support.redaction.names import is_filled_in, kind_of_secret

_READS_A_SECRET = re.compile(
    r"(?:^|[ /])(?:(?:ch|smb|ht)?passwd|su|kinit|cryptsetup"
    r"|secret-tool store|pass insert|secret (?:set|put|create))(?: |$)"
    r"| --(?:\w+-)*(?:(?:password|token|key)-stdin|with-token|passphrase-fd|stdinpass)\b"
)
_SECRET_OPTIONS = {
    "ldapadd ldapmodify ldapsearch ldapwhoami ldapdelete security": "-w",
    "zip unzip sqlcmd bcp mosquitto_pub mosquitto_sub ipmitool": "-P",
    "mongo mongosh mongodump mongorestore useradd usermod": "-p",
    "ssh-keygen": "-N -P",
    "openssl": "-k -pass -passin -passout -password",
    "keytool jarsigner": "-storepass -keypass",
    "gh": "-b --body",
}
_OPTIONS_OF = {program: names(options) for programs, options in _SECRET_OPTIONS.items() for program in programs.split()}
_ARCHIVERS = names("7z 7za rar unrar")
_PROGRAMS = "|".join(["sudo", "su", "kinit", "cryptsetup", *_OPTIONS_OF, *_ARCHIVERS])
_MAY_TAKE_A_SECRET = re.compile(rf"(?i:pass|secret|token|key)|\b(?:{_PROGRAMS})\b")
_WORD = r"\"[^\"]*+\"|'[^']*+'|[^\s;&|]++"
_HERE_STRING = re.compile(rf"<<< ?({_WORD})")
_ASSIGNMENT = re.compile(rf"\b(\w++)=({_WORD})")
_VALUED_BEFORE_A_PROGRAM = names("-u --user -g --group -p --prompt -C -D -h -R -T -U")
_MOST_LINES = 20


def secrets_given_to(line: str) -> list[str]:
    if not _MAY_TAKE_A_SECRET.search(line):
        return []
    commands = parse(line).commands
    found = [secret for command in commands for secret in (*_on_its_input(command), *_among(command.argv))]
    if any(command.launchers and _reader_among(command) for command in commands):
        # The parser does not keep the input of a launcher, such as `sh -c`.
        found += [word.strip("\"'") for word in _HERE_STRING.findall(line)]
    assigned = {f"${name}": value.strip("\"'") for name, value in _ASSIGNMENT.findall(line)} if found else {}
    found = [assigned.get(secret, secret) for secret in found]
    return [secret for secret in dict.fromkeys(found) if len(secret) > 2 and is_filled_in(secret)]


def _on_its_input(command: SimpleCommand) -> Iterator[str]:
    if reader := _reader_among(command):
        yield from _lines_for(reader, command.heredoc)
    if command.argv[0] not in ("echo", "printf", "yes", "cat"):
        return
    words = [word for word in command.argv[1:] if not word.startswith("-") and "%s" not in word]
    printed = command.heredoc if command.argv[0] == "cat" else " ".join(words)
    if command.piped_to and (reader := _reader_among(command.piped_to[0])):
        yield from _lines_for(reader, printed)


def _reader_among(command: SimpleCommand) -> str:
    """Returns the words of the command, or of what launched it, that read a secret from the input."""
    for launcher in (command, *command.launchers):
        line = " ".join(word for word in launcher.words if " " not in word)
        if _READS_A_SECRET.search(line) or _elevates_by_its_input(launcher):
            return line
    return ""


def _elevates_by_its_input(command: SimpleCommand) -> bool:
    words = [word.rpartition("/")[2] for word in command.words]
    if "sudo" not in words:
        return False
    options = split_arguments(words[words.index("sudo") + 1 :], _VALUED_BEFORE_A_PROGRAM, in_order=True)
    return options.has("-S", "--stdin")


def _lines_for(reader: str, text: str) -> list[str]:
    lines = re.split(r"\n|\\n", text.strip())[:_MOST_LINES]
    if "chpasswd" in reader:
        return [line.partition(":")[2] or line for line in lines]
    # What follows the password goes to the program that sudo runs.
    return lines if "passwd" in reader else lines[:1]


def _among(argv: tuple[str, ...]) -> Iterator[str]:
    program, *words = argv
    options = _OPTIONS_OF.get(program, frozenset())
    if program == "gh" and words[:1] != ["secret"]:
        return
    given = [value for option, value in pairwise(words) if option in options]
    if program in _ARCHIVERS:
        given = [word.removeprefix("-p") for word in words if word.startswith("-p")]
    yield from (value.removeprefix("pass:") for value in given if not value.startswith(("-", "env:", "file:")))
    arguments = split_arguments(words)
    operands = arguments.operands
    if program == "kubectl" and "secret" in operands:
        yield from (word.split("=", 2)[-1] for word in words if word.startswith("--from-literal="))
    if program == "htpasswd" and arguments.has("-b"):
        yield from operands[-1:]
    # As in `aws configure set NAME VALUE`.
    if len(operands) > 2 and operands[-3] in ("set", "config") and kind_of_secret(operands[-2]):
        yield operands[-1]
