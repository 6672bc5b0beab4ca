"""Shell words: which ones mean just what they say, and which are options."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from delegate_verify import limits

_CONTROL = r"\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff"
_QUOTED = rf"""'[^'{_CONTROL}]*+'|"[^"$`\\!{_CONTROL}]*+\""""
# A leading `=` expands in zsh, a leading `%` names a job, and `~` expands anywhere but after a letter or digit.
_WORD = re.compile(rf"(?![=%])(?:[\w@%+=:,./-]++|(?<=\w)~|{_QUOTED})++")
_PLAIN_LINE = re.compile(rf"{_WORD.pattern}(?:[ \t]++{_WORD.pattern})*+")
_QUOTES = re.compile(r"'([^']*)'|\"([^\"]*)\"")
_RESERVED = re.compile(r"case|coproc|do|done|elif|else|esac|fi|for|function|if|in|select|then|time|until|while")


class Expanded(str):
    """A word that the shell rewrites (a variable, a glob), so that its text is not its value."""

    __slots__ = ()


def is_literal(word: str) -> bool:
    return not isinstance(word, Expanded)


def part_of(word: str, text: str) -> str:
    """A piece of a word is no more literal than the whole."""
    return text if is_literal(word) else Expanded(text)


def plain_words(line: str) -> tuple[str, ...] | None:
    """The words of exactly one simple command, with no redirection, assignment, expansion, glob or operator.

    Approvals rest on this, so it admits a short list of harmless forms and does not rely on a parser.
    """
    line = line.strip(" \t\n")
    if len(line) > limits.COMMAND_CHARS or not _PLAIN_LINE.fullmatch(line):
        return None
    has_quotes = "'" in line or '"' in line
    words = _WORD.findall(line) if has_quotes else line.split()
    if "=" in words[0] or _RESERVED.fullmatch(words[0]):
        return None
    return tuple([_QUOTES.sub(r"\1\2", word) for word in words] if has_quotes else words)


def locate(directory: str | None, word: str) -> str | None:
    """The path that a word names from a directory, if both are known. `~` stays as it is written."""
    if not word or not is_literal(word):
        return None
    if word.startswith(("/", "~/")) or word == "~":
        path = word
    elif directory is None:
        return None
    else:
        path = f"{directory}/{word}" if directory != "/" else f"/{word}"
    if len(path) > limits.PATH_CHARS:
        return None
    if path.startswith("~/") and ".." in path:
        return posixpath.normpath(path) if not posixpath.normpath(path[2:]).startswith("..") else None
    return posixpath.normpath(path)


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


@dataclass(slots=True)
class Arguments:
    options: dict[str, str] = field(default_factory=dict)
    operands: list[str] = field(default_factory=list)
    before_dashes: int | None = None
    """How many operands stand before `--`, if there is one."""

    def has(self, *options: str) -> bool:
        return any(option in self.options for option in options)

    def value(self, *options: str) -> str | None:
        return next((self.options[option] for option in options if option in self.options), None)


def split_arguments(words: Sequence[str], valued: Container[str] = (), *, in_order: bool = False) -> Arguments:
    """Reads words as getopt would. `valued` options take a value; `in_order` ends options at the first operand."""
    found = Arguments()
    rest = iter(words)
    for word in rest:
        if word == "--":
            found.before_dashes = len(found.operands)
            found.operands += rest
        elif word.startswith("--") or (word.startswith("-") and word in valued):
            name, equals, value = word.partition("=")
            found.options[name] = next(rest, "") if name in valued and not equals else part_of(word, value)
        elif word.startswith("-") and word != "-":
            for end, letter in enumerate(word[1:], start=2):
                if f"-{letter}" in valued:
                    found.options[f"-{letter}"] = part_of(word, word[end:]) or next(rest, "")
                    break
                found.options[f"-{letter}"] = ""
        else:
            found.operands.append(word)
            if in_order:
                found.operands += rest
    return found
