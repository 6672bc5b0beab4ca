"""Finds the secrets that a command line hands to a program, on standard input or as an argument."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from delegate_verify.shell import SimpleCommand, parse
from delegate_verify.shell.words import split_arguments, word_set
from delegate_verify.support.redaction.names import is_no_placeholder, kind_of_secret

# A command that reads a secret from standard input, such as `passwd`, `gh secret set` or `... --password-stdin`.
_READS_A_SECRET = re.compile(
    r"(?:^|[ /])(?:(?:ch|smb|ht)?passwd|su|kinit|cryptsetup"
    r"|secret-tool store|pass insert|secret (?:set|put|create))(?: |$)"
    r"| --(?:\w+-)*(?:(?:password|token|key)-stdin|with-token|passphrase-fd|stdinpass)\b"
)
# For each group of programs, the options whose value is a secret.
_SECRET_OPTIONS = {
    "ldapadd ldapmodify ldapsearch ldapwhoami ldapdelete security": "-w",
    "zip unzip sqlcmd bcp mosquitto_pub mosquitto_sub ipmitool": "-P",
    "mongo mongosh mongodump mongorestore useradd usermod": "-p",
    "ssh-keygen": "-N -P",
    "openssl": "-k -pass -passin -passout -password",
    "keytool jarsigner": "-storepass -keypass",
    "gh": "-b --body",
}
_OPTIONS_OF = {
    program: word_set(options) for programs, options in _SECRET_OPTIONS.items() for program in programs.split()
}
_ARCHIVERS = word_set("7z 7za rar unrar")
_PROGRAMS = "|".join(["sudo", "su", "kinit", "cryptsetup", *_OPTIONS_OF, *_ARCHIVERS])
# A line that does not match gives no secret to a program, and so need not load the shell parser.
_MAY_TAKE_A_SECRET = re.compile(rf"(?i:pass|secret|token|key)|\b(?:{_PROGRAMS})\b")
_WORD = r"\"[^\"]*+\"|'[^']*+'|[^\s;&|]++"
_HERE_STRING = re.compile(rf"<<< ?({_WORD})")
_ASSIGNMENT = re.compile(rf"\b(\w++)=({_WORD})")
_SUDO_VALUED = word_set("-u --user -g --group -p --prompt -C -D -h -R -T -U")
_MOST_LINES = 20


def secrets_given_to(line: str) -> list[str]:
    """Returns the secrets that a command line gives to programs, such as the password in `echo PASSWORD | sudo -S`."""
    if not _MAY_TAKE_A_SECRET.search(line):
        return []
    commands = parse(line).commands
    found: list[str] = []
    for command in commands:
        found += _secrets_on_stdin(command)
        found += _secrets_in_options(command.argv)
        found += _secrets_in_operands(command.argv)
    if any(_secret_reader(command) for command in commands if command.launchers):
        # The parser does not keep the input of a launcher, such as `sh -c`.
        found += [word.strip("\"'") for word in _HERE_STRING.findall(line)]
    if not found:
        return []
    # For a secret that is given as `$NAME`, the same line may hold `NAME=value`.
    variables = {f"${name}": value.strip("\"'") for name, value in _ASSIGNMENT.findall(line)}
    secrets = dict.fromkeys(variables.get(secret, secret) for secret in found)
    return [secret for secret in secrets if len(secret) > 2 and is_no_placeholder(secret)]


def _secrets_on_stdin(command: SimpleCommand) -> Iterator[str]:
    """Yields the secrets that a command reads from its heredoc, or prints into a pipe to a program that reads one."""
    if reader := _secret_reader(command):
        yield from _secret_lines(reader, command.heredoc)
    program, *words = command.argv
    if program not in ("echo", "printf", "yes", "cat") or not command.piped_to:
        return
    if reader := _secret_reader(command.piped_to[0]):
        printed_words = [word for word in words if not word.startswith("-") and "%s" not in word]
        yield from _secret_lines(reader, command.heredoc if program == "cat" else " ".join(printed_words))


def _secret_reader(command: SimpleCommand) -> str:
    """Returns the text of the command, or of its launcher, that reads a secret from standard input, or else ""."""
    for candidate in (command, *command.launchers):
        text = " ".join(word for word in candidate.words if " " not in word)
        if _READS_A_SECRET.search(text) or _is_sudo_from_stdin(candidate):
            return text
    return ""


def _is_sudo_from_stdin(command: SimpleCommand) -> bool:
    """True if the command uses `sudo -S`, which reads the password from standard input."""
    words = [word.rpartition("/")[2] for word in command.words]
    if "sudo" not in words:
        return False
    options = split_arguments(words[words.index("sudo") + 1 :], _SUDO_VALUED, in_order=True)
    return options.has("-S", "--stdin")


def _secret_lines(reader: str, stdin: str) -> list[str]:
    """Returns the parts of standard input that the command `reader` takes as secrets."""
    lines = re.split(r"\n|\\n", stdin.strip())[:_MOST_LINES]
    if "chpasswd" in reader:
        return [line.partition(":")[2] or line for line in lines]  # Each line is `user:password`.
    if "passwd" in reader:
        return lines
    # Only the first line is the password. The rest is input for the program that is then started.
    return lines[:1]


def _secrets_in_options(argv: tuple[str, ...]) -> list[str]:
    """Returns the values of the options that take a secret in this program, as in `zip -P VALUE` or `7z -pVALUE`."""
    program, *words = argv
    if program == "gh" and words[:1] != ["secret"]:
        return []
    if program in _ARCHIVERS:
        values = [word.removeprefix("-p") for word in words if word.startswith("-p")]
    else:
        values = [value for option, value in pairwise(words) if option in _OPTIONS_OF.get(program, ())]
    # openssl takes `pass:VALUE`, where `env:NAME` and `file:PATH` only point at a secret.
    return [value.removeprefix("pass:") for value in values if not value.startswith(("-", "env:", "file:"))]


def _secrets_in_operands(argv: tuple[str, ...]) -> Iterator[str]:
    """Yields the secrets in `kubectl create secret`, `htpasswd -b` or the like of `aws configure set NAME VALUE`."""
    program, *words = argv
    if program == "gh" and words[:1] != ["secret"]:
        return
    arguments = split_arguments(words)
    operands = arguments.operands
    if program == "kubectl" and "secret" in operands:
        yield from (word.split("=", 2)[-1] for word in words if word.startswith("--from-literal="))
    if program == "htpasswd" and arguments.has("-b"):
        yield from operands[-1:]
    if len(operands) >= 3:
        verb, name, value = operands[-3:]
        if verb in ("set", "config") and kind_of_secret(name):
            yield value
