from hypothesis import given, settings
from hypothesis import strategies as st

from delegate_verify.reading import sentences

LINES = [
    "",
    "",
    "Done.",
    "Changes:",
    "Next steps:",
    "- a.py",
    "- Fixed it. Tests pass",
    "- Files:",
    "**Notes**",
    "-",
    "- ",
]
LINES += [
    "- - deep",
    "  - nested",
    "- 1. first",
    "- [x] Tests pass",
    "-dash",
    "- **Bold**",
    "- ---",
    "and so on,",
    "- # no",
]


def outline(prose):
    return [(*one._replace(leads=()), [(lead.text, lead.form) for lead in one.leads]) for one in prose.sentences]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(LINES), max_size=7))
def test_the_shortcut_for_plain_text_agrees_with_the_markdown_parser(lines):
    text = "\n".join(["Report", *lines])
    parsed = sentences._Walker()
    sentences._walk(text, parsed)
    assert outline(sentences.read_prose(text)) == outline(parsed.prose)
