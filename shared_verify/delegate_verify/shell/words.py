"""Helpers for shell words: whether a word is literal, which path it names, and which words are options."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from delegate_verify import limits

_CONTROL = r"\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff"
# A quoted string in which the shell expands nothing, such as `'a b'` or `"a b"`.
_QUOTED = rf"""'[^'{_CONTROL}]*+'|"[^"$`\\!{_CONTROL}]*+\""""
# A word that the shell takes as it stands, such as `--out=dist/a.js`. A leading `=` expands in zsh, a leading `%` names
# a job, and `~` expands anywhere but after a letter or digit.
_WORD = re.compile(rf"(?![=%])(?:[\w@%+=:,./-]++|(?<=\w)~|{_QUOTED})++")
_PLAIN_LINE = re.compile(rf"{_WORD.pattern}(?:[ \t]++{_WORD.pattern})*+")
_QUOTES = re.compile(r"'([^']*)'|\"([^\"]*)\"")
_RESERVED = re.compile(r"case|coproc|do|done|elif|else|esac|fi|for|function|if|in|select|then|time|until|while")


class Expanded(str):
    """A word that the shell rewrites (a variable, a glob), so that its text is not its value."""

    __slots__ = ()


def is_literal(word: str) -> bool:
    """True if the shell passes the word on as it is written."""
    return not isinstance(word, Expanded)


def inherit_expanded(word: str, text: str) -> str:
    """Returns `text`, which was cut from `word`, marked as `Expanded` if `word` is. Slicing alone loses that mark."""
    return text if is_literal(word) else Expanded(text)


def plain_words(line: str) -> tuple[str, ...] | None:
    """Returns the words of a line that is one plain command, or None if it uses any other feature of the shell.

    Redirects, assignments, expansions, globs and operators all give None. Approvals rest on this, so it admits a short
    list of harmless forms and does not rely on a parser.
    """
    line = line.strip(" \t\n")
    if len(line) > limits.COMMAND_CHARS or not _PLAIN_LINE.fullmatch(line):
        return None
    words = _WORD.findall(line)
    if "=" in words[0] or _RESERVED.fullmatch(words[0]):
        return None
    return tuple(_QUOTES.sub(r"\1\2", word) for word in words)


def locate(directory: str | None, word: str) -> str | None:
    """Returns the normalised path that a word names from `directory`, or None if unknown. `~` is not expanded."""
    if not word or not is_literal(word):
        return None
    if word.startswith(("/", "~/")) or word == "~":
        path = word
    elif directory is None:
        return None
    elif directory == "/":
        path = f"/{word}"
    else:
        path = f"{directory}/{word}"
    if len(path) > limits.PATH_CHARS:
        return None
    if path.startswith("~/") and posixpath.normpath(path[2:]).startswith(".."):
        return None  # What lies above the home folder is unknown.
    return posixpath.normpath(path)


def word_set(text: str) -> frozenset[str]:
    """Returns the space-separated words of `text` as a set, which keeps tables of names short."""
    return frozenset(text.split())


@dataclass(slots=True)
class Arguments:
    """A command's arguments, split into options and operands."""

    options: dict[str, str] = field(default_factory=dict)
    """The value of each option, or "" for an option that has none."""
    operands: list[str] = field(default_factory=list)
    before_dashes: int | None = None
    """How many operands stand before `--`, if there is one."""

    def has(self, *options: str) -> bool:
        """True if any of these options was given."""
        return any(option in self.options for option in options)

    def value(self, *options: str) -> str | None:
        """Returns the value of the first of these options that was given, or None if none was."""
        return next((self.options[option] for option in options if option in self.options), None)


def split_arguments(words: Sequence[str], valued: Container[str] = (), *, in_order: bool = False) -> Arguments:
    """Splits words into options and operands, as getopt would.

    The options in `valued` take a value. With `in_order`, every word after the first operand is an operand too.
    """
    arguments = Arguments()
    rest = iter(words)
    for word in rest:
        if word == "--":
            arguments.before_dashes = len(arguments.operands)
            arguments.operands += rest
        elif word == "-" or not word.startswith("-"):
            arguments.operands.append(word)
            if in_order:
                arguments.operands += rest
        elif word.startswith("--") or word in valued:
            name, equals, value = word.partition("=")
            takes_next_word = name in valued and not equals
            arguments.options[name] = next(rest, "") if takes_next_word else inherit_expanded(word, value)
        else:
            # Short options may be clustered, as in `-am text`, and a value may be attached, as in `-n5`.
            for end, letter in enumerate(word[1:], start=2):
                if f"-{letter}" in valued:
                    arguments.options[f"-{letter}"] = inherit_expanded(word, word[end:]) or next(rest, "")
                    break
                arguments.options[f"-{letter}"] = ""
    return arguments
