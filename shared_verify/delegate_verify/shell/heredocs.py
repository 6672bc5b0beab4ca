"""Takes heredoc bodies out of a line before it is parsed.

tree-sitter-bash rejects common forms (`python - <<EOF 2>&1 | tail`), and the bodies are most of what agents send.
"""

from __future__ import annotations

import re

_OPERATOR = re.compile(r"""(?<![<\\])<<(-?)[ \t]*+(?:'([\w .-]++)'|"([\w .-]++)"|\\?([A-Za-z_][\w.-]*+))""")
_PLACEHOLDER = re.compile(r"__heredoc_([0-9]{1,6})__")


def lift_heredocs(line: str, bodies: list[str]) -> tuple[str, bool]:
    """Each heredoc becomes a redirection from a placeholder, and its text joins `bodies`. Says if all had an end."""
    if "<<" not in line:
        return line, True
    rows = line.split("\n")
    last_seen = {row.lstrip("\t"): index for index, row in enumerate(rows)}
    kept = []
    position = 0

    def lift(operator: re.Match[str]) -> str:
        nonlocal position
        delimiter = operator[2] or operator[3] or operator[4]
        # With no end line, bash reads on to the end. But `1 << SHIFT` in a quoted program is no heredoc.
        is_sure = (operator[2] or operator[3] or delimiter == "EOF") and position < len(rows)
        if last_seen.get(delimiter, -1) < position and not is_sure:
            return operator[0]
        start, indent = position, "\t" if operator[1] else ""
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
        kept.append(row if row.lstrip().startswith("#") else _OPERATOR.sub(lift, row))
    return "\n".join(kept), position <= len(rows)


def heredoc_text(word: str, bodies: list[str]) -> str:
    placeholder = _PLACEHOLDER.fullmatch(word)
    return bodies[int(placeholder[1])] if placeholder and int(placeholder[1]) < len(bodies) else ""
