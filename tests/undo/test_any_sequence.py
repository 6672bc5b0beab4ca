"""After any sequence of changes, undo gives the starting tree, and redo the child's. UNDO_SEEDS=300 tries more."""

import contextlib
import os
import random
import shlex
import shutil

import pytest

from delegate_verify import limits
from tests.core.scene import Child, shell
from tests.undo.trees import make, record, script, settle, tree, undo

NAMES = ["a.txt", "b.txt", "c", "d", "-rf", "two\nlines", "sp ace", "[x]*", os.fsdecode(b"caf\xe9")]
SEEDS = range(int(os.environ.get("UNDO_SEEDS", "3")))


class Mischief:
    def __init__(self, root, seed):
        self.root, self.dice = root, random.Random(seed)

    def content(self):
        return self.dice.choice([b"", b"same\n", b"crlf\r\n", self.dice.randbytes(5), self.dice.randbytes(5)])

    def old(self):
        return self.dice.choice(sorted(tree(self.root)) or ["a.txt"])

    def new(self):
        folders = [path for path, (what, _) in sorted(tree(self.root).items()) if what == "folder"]
        names = self.dice.choices(NAMES, k=self.dice.choice([1, 1, 2]))
        return os.path.join(self.dice.choice(["", *folders]), *names)

    def any(self):
        return self.dice.choice([self.old, self.new])()

    def by_hand(self):
        old, other, dice = self.root / self.old(), self.root / self.any(), self.dice
        with contextlib.suppress(OSError):
            match dice.choice(["write", "write", "write", "remove", "move", "chmod", "link", "folder", "swap"]):
                case "write":
                    other.parent.mkdir(parents=True, exist_ok=True)
                    other.write_bytes(self.content())
                case "remove":
                    self.remove(old)
                case "move":
                    old.rename(other)
                case "chmod":
                    old.chmod(dice.choice([0o700, 0o755] if old.is_dir() else [0o600, 0o644, 0o755]))
                case "link":
                    other.symlink_to(dice.choice(NAMES))
                case "folder":
                    other.mkdir(parents=True)
                case "swap":
                    was_a_folder = old.is_dir()
                    self.remove(old)
                    if not was_a_folder:
                        old.mkdir()
                    (old if was_a_folder else old / "c").write_bytes(self.content())

    def remove(self, path):
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    def by_tool(self, child):
        call = child.start(kind="write", path=self.any().replace("\udce9", "e"))
        with contextlib.suppress(OSError):
            (self.root / call["path"]).parent.mkdir(parents=True, exist_ok=True)
            (self.root / call["path"]).write_bytes(self.content())
        child.delegation.record(call | {"ok": True})

    def by_shell(self, child):
        # An event's text is always well-formed, so a command cannot spell out a name that is not.
        old, other = (shlex.quote(f"./{path}").replace("\udce9", "'?'") for path in (self.old(), self.any()))
        lines = [
            f"rm -rf {old}", f"mv {old} {other}", f"cp -r {old} {other}", f"echo more >> {other}", f"chmod 700 {old}",
            f"ln -s b.txt {other}", f"mkdir -p {other}", f"rmdir {old}", f"sed -i s/a/b/ {old}", "rm -f ./*.txt",
            f"rm -rf {old}; echo file > {old}",
        ]  # fmt: skip
        child.run(self.dice.choice(lines))

    def by_script(self, child):
        script(child, lambda: [self.by_hand() for _ in range(self.dice.randint(1, 4))])


def play(folder, place, seed):
    """Returns the workspace, its tree before and after a child's work, and the verdict."""
    root = make(folder, {"a.txt": "a\n", "b.txt": "b\n", "d/a.txt": "same\n", "d/c/b.txt": "banana\n"})
    mischief = Mischief(root, f"{place} {seed}")
    for _ in range(8):
        mischief.by_hand()
    if place != "plain":
        shell("git init -qb main && git add -A && git commit -q --allow-empty -m start", root)
    for _ in range(6 if place == "dirty" else 0):
        mischief.by_hand()
    settle()
    start, child = tree(root), Child(root)
    for _ in range(8):
        mischief.dice.choice([mischief.by_tool, mischief.by_shell, mischief.by_script])(child)
    return root, start, tree(root), child.says()


def contents(found):
    return {path: (what, rest if what == "link" else "") for path, (what, rest) in found.items() if what != "folder"}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("place", ["plain", "clean", "dirty"])
def test_undo_gives_the_starting_tree_and_redo_the_childs(tmp_path, place, seed):
    root, start, end, envelope = play(tmp_path / "work", place, seed)
    assert not undo(envelope)
    assert tree(root) == start
    assert not any("error" in note for note in record(envelope).notes)
    assert not undo(envelope, redo=True)
    assert tree(root) == end


@pytest.mark.parametrize("seed", SEEDS)
def test_a_large_repository_gets_its_files_and_links_back(tmp_path, monkeypatch, seed):
    """It is not walked, and git knows nothing of empty folders or of most modes."""
    monkeypatch.setattr(limits, "UNDO_WALKED_INDEX_BYTES", 0)
    root, start, end, envelope = play(tmp_path / "work", "dirty" if seed % 2 else "clean", seed)
    undo(envelope)
    assert contents(tree(root)) == contents(start)
    undo(envelope, redo=True)
    assert contents(tree(root)) == contents(end)
