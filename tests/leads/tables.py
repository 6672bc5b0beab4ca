"""Tables of wordings. A line `== ANSWER` gives the answer for the lines under it, where `\\n` is a line break."""

from pathlib import Path


def rows(*names):
    found = []
    for name in names:
        wanted = None
        for line in Path(__file__).with_name("wordings").joinpath(name).read_text(encoding="utf-8").splitlines():
            if line.startswith("== "):
                wanted = line[3:]
            elif line:
                found.append((wanted, line.replace("\\n", "\n")))
    return found
