"""Takes heredoc bodies out of a line before it is parsed.

tree-sitter-bash rejects common forms (`python - <<EOF 2>&1 | tail`), and the bodies are most of what agents send.
"""

from __future__ import annotations

import re

# Matches `<<EOF`, `<<-EOF`, `<<\EOF`, `<<'END'` or `<< "END"`, but not the `<<<` of a here-string.
_OPERATOR = re.compile(
    r"(?<![<\\])<<(?P<strips_tabs>-?)[ \t]*+"
    r"""(?:'(?P<single>[\w .-]++)'|"(?P<double>[\w .-]++)"|\\?(?P<bare>[A-Za-z_][\w.-]*+))"""
)
_PLACEHOLDER = re.compile(r"__heredoc_([0-9]{1,6})__")


def lift_heredocs(line: str, bodies: list[str]) -> tuple[str, bool]:
    """Replaces each heredoc with a redirect from a numbered placeholder, and appends its text to `bodies`.

    Returns the new line, and whether every heredoc had its end line.
    """
    if "<<" not in line:
        return line, True
    rows = line.split("\n")
    last_index_of = {row.lstrip("\t"): index for index, row in enumerate(rows)}
    kept = []
    position = 0

    def lift(operator: re.Match[str]) -> str:
        """Moves the rows of this operator's heredoc into `bodies`, and returns the redirect that replaces it."""
        nonlocal position
        quoted_delimiter = operator["single"] or operator["double"]
        delimiter = quoted_delimiter or operator["bare"]
        if last_index_of.get(delimiter, -1) < position:
            # With no end line, bash reads on to the end. But `1 << SHIFT` in a quoted program is no heredoc.
            looks_like_heredoc = quoted_delimiter or delimiter == "EOF"
            if not looks_like_heredoc or position >= len(rows):
                return operator[0]
        start = position
        indent = "\t" if operator["strips_tabs"] else ""
        while position < len(rows) and rows[position].lstrip(indent) != delimiter:
            position += 1
        bodies.append("".join(f"{row}\n" for row in rows[start:position]))
        position += 1
        return f"<__heredoc_{len(bodies) - 1}__"

    while position < len(rows):
        start = position
        while rows[position].endswith("\\") and position + 1 < len(rows):
            position += 1
        position += 1
        row = "\n".join(rows[start:position])
        is_comment = row.lstrip().startswith("#")
        kept.append(row if is_comment else _OPERATOR.sub(lift, row))
    return "\n".join(kept), position <= len(rows)


def heredoc_text(word: str, bodies: list[str]) -> str:
    """Returns the heredoc that a placeholder from `lift_heredocs` stands for, or "" for any other word."""
    placeholder = _PLACEHOLDER.fullmatch(word)
    if placeholder is None:
        return ""
    index = int(placeholder[1])
    return bodies[index] if index < len(bodies) else ""
