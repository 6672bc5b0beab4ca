"""`diff`, `undo`, `/verify undo` and the diff on the page."""

import pytest

from tests.core.scene import Child
from tests.undo.trees import make, script, tree


@pytest.fixture
def root(tmp_path):
    return make(tmp_path / "work", {"a.txt": "one\ntwo\n", "b.txt": "b\n", "scan.pdf": b"%PDF-\0"})


@pytest.fixture
def envelope(root, verifier):
    child = Child(root, verifier=verifier, parent="chat").write("a.txt", "one\n<b>\x1b[2J").write("new\nline", "n\n")
    child.use("gmail_send", '{"id": "m1"}', to="dana@example.com")
    return script(child, (root / "scan.pdf").unlink).says()


def test_diff_shows_text_as_text_and_other_files_by_size(cli, envelope):
    assert cli("diff", envelope.id[:8]).out.splitlines() == [
        "=== a.txt: modified", "--- a/a.txt", "+++ b/a.txt", "@@ -1,2 +1,2 @@", " one", "-two", "+<b>\\x1b[2J",
        "\\ No newline at end of file",
        "=== new\\nline: added", "--- /dev/null", "+++ b/new\\nline", "@@ -0,0 +1,1 @@", "+n",
        "=== scan.pdf: deleted (by timing)", "[binary or large: 6 bytes before, 0 after]",
    ]  # fmt: skip


def test_a_long_diff_is_cut_and_a_small_change_in_a_long_file_is_placed(cli, tmp_path):
    lines = [f"{number}\n" for number in range(20_000)]
    root = make(tmp_path / "long", {"a": "".join(lines), "b": "".join(lines)})
    Child(root).write("a", "".join(lines).replace("\n15000\n", "\nx\n")).write("b", "".join(lines[::-1])).says()
    shown = cli("diff").out.splitlines()
    assert shown[3:9] == ["@@ -14998,7 +14998,7 @@", " 14997", " 14998", " 14999", "-15000", "+x"]
    assert shown[-1] == "[35,004 more lines]"


def test_undo_asks_first(cli, person, root, envelope):
    end = tree(root)
    unasked = cli("undo", envelope.id)
    assert (unasked.code, "Add --yes" in unasked.err) == (2, True)
    for line in (
        "- restore a.txt\n",
        "- remove new\\nline\n",
        "- bring back scan.pdf (by timing)\n",
        "dana@example.com",
    ):
        assert line in unasked.out
    person("n\n")
    assert (cli("undo", envelope.id).code, tree(root)) == (1, end)

    person("y\n")
    done = cli("undo", envelope.id)
    assert (done.code, (root / "a.txt").read_text()) == (0, "one\ntwo\n")
    assert done.out.endswith(f"delegate-verify undo {envelope.id} --redo\n")
    assert "nothing to change" in cli("undo", envelope.id).out
    assert (cli("undo", envelope.id, "--redo", "--yes").code, tree(root)) == (0, end)


def test_an_undo_in_part_exits_3(cli, root, envelope):
    (root / "a.txt").write_text("mine")
    done = cli("undo", "last", "--yes")
    assert (done.code, "- a.txt: it has changed since" in done.out) == (3, True)


def test_it_says_why_there_is_nothing_to_undo(cli, root):
    reader, cut_off = Child(root).read("a.txt").says(), Child(root).write("a.txt").delegation
    for name, reason in ((reader.id, "there are no copies"), (cut_off.id, "was cut off"), ("../x", "no delegation")):
        for command in ("diff", "undo"):
            refused = cli(command, name)
            assert (refused.code, reason in refused.err) == (2, True)


def test_in_a_chat_only_an_id_with_yes_acts_and_only_in_its_own_conversation(verifier, root, envelope):
    end = tree(root)
    for text in ("undo", f"undo {envelope.id}", "undo last yes", "undo yes"):
        assert verifier.chat("chat", text).endswith(f"To go ahead: /verify undo {envelope.id} yes")
    assert "no delegation in this conversation" in verifier.chat("other", f"undo {envelope.id} yes")
    assert tree(root) == end

    assert "only the person" in verifier.chat("chat", f"undo {envelope.id} yes", is_user=lambda: False)
    back = verifier.chat("chat", f"undo {envelope.id} yes").rpartition("/verify ")[2]
    assert (root / "scan.pdf").exists()
    verifier.chat("chat", back)
    assert tree(root) == end


def test_the_page_shows_the_diff_escaped_and_redacted(cli, root, envelope):
    secret = "ghp_" + "aB3dE5gH7j" * 3 + "kL9mN1"
    Child(root).write("b.txt", f"token = {secret}\n").says()
    page = cli("report", "-o", "-").out
    assert '<span class="passed">+&lt;b&gt;\\x1b[2J</span>\n' in page
    assert "+token = " in page
    assert secret not in page
    assert secret in cli("diff").out
