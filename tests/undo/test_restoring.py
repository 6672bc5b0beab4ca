"""Putting files back is safe, whatever has happened to the workspace or the store."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from delegate_verify.changes.undo.restore import restore
from delegate_verify.changes.undo.store import Store
from delegate_verify.errors import InputError
from tests.core.scene import Child, run_python
from tests.undo.trees import make, record, tree, undo

KILLED_AT_EACH_CHANGE = """
import os, signal, sys
from delegate_verify.changes.undo.records import Records
from delegate_verify.changes.undo.restore import restore
from delegate_verify.changes.undo.store import Store

def die_at(number):
    events = iter(range(number, -1, -1))
    def hook(event, _):
        if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "os.symlink") and not next(events):
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(hook)

def tree():
    return sorted((folder, sorted(names), sorted(files)) for folder, names, files in os.walk(record.root))

record, number = Records(Store()).load(sys.argv[1]), 0
while True:
    if (child := os.fork()) == 0:
        die_at(number)
        restore(record, Store())
        os._exit(0)
    if os.waitpid(child, 0)[1] != signal.SIGKILL:
        break
    left = restore(record, Store()).left
    print(left, tree())
    assert not restore(record, Store(), redo=True).left
    number += 1
print([], tree())
"""


@pytest.fixture
def root(tmp_path):
    return make(tmp_path / "work", {"docs/a.txt": "a", "docs/b.txt": "b", "file": "f", "box/in": "i"})


def test_a_folder_swapped_for_a_link_is_not_followed(root, tmp_path):
    envelope = Child(root).write("docs/a.txt", "child").write("docs/new.txt", "child").run("rm docs/b.txt").says()
    outside = shutil.move(root / "docs", tmp_path / "outside")
    (root / "docs").symlink_to(outside)
    before = tree(outside)
    assert sorted(undo(envelope)) == ["docs/a.txt", "docs/b.txt"]
    assert tree(outside) == before


def test_a_workspace_swapped_for_a_link_is_refused(root, tmp_path):
    envelope = Child(root).write("file").says()
    root.symlink_to(shutil.move(root, tmp_path / "elsewhere"))
    with pytest.raises(InputError, match="behind a link"):
        undo(envelope)


def test_nothing_is_written_through_a_link_of_either_kind(root, tmp_path):
    outside = make(tmp_path / "outside", {"target": "theirs"})
    (root / "door").symlink_to(outside / "target")
    envelope = Child(root).write("file", "child").write("door", "child").says()
    os.link(root / "file", outside / "twin")
    assert undo(envelope) == {str(outside / "target"): "it is outside the workspace's files"}
    assert [path.read_text() for path in (root / "file", outside / "twin", outside / "target")] == ["f", *["child"] * 2]


@pytest.mark.parametrize(
    "step",
    [
        ["../out", ["link", "x", 0, 0]],
        ["/out", ["link", "x", 0, 0]],
        [".git/hooks/x", ["link", "x", 0, 0]],
        ["new", ["file", "../../ledger.db", 0o600, 1]],
        [7, None],
    ],
)
def test_a_damaged_record_is_refused(root, home, step):
    envelope = Child(root).write("file").says()
    path = home / f"undo/records/{envelope.id}.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"steps": [[*step, ["missing", "", 0, 0], False]]}))
    with pytest.raises(InputError, match="is damaged, so nothing was changed"):
        undo(envelope)


def test_a_damaged_copy_replaces_nothing_and_what_is_replaced_is_saved_first(root, home):
    envelope = Child(root).write("file", "one").write("box/in", "two").says()
    inner, file = record(envelope).steps
    (home / "undo/contents" / file.before.content).write_text("rot")
    (home / "undo/contents" / inner.after.content).unlink()
    end = tree(root)
    assert undo(envelope) == {"file": "its copy is damaged"}
    assert not undo(envelope, redo=True)
    assert tree(root) == end


def test_a_moved_file_stays_if_its_old_place_is_taken_and_so_does_a_folder_in_use(root):
    envelope = Child(root).run("mv file moved").write("made/a").says()
    for name in ("file", "made/theirs"):
        (root / name).write_text("human")
    assert sorted(undo(envelope)) == ["file", "made", "moved"]
    assert (root / "moved").read_text() == "f"
    assert os.listdir(root / "made") == ["theirs"]


def test_killed_at_any_point_a_second_run_finishes_the_job(root):
    start = tree(root)
    work = "rm -r box file docs/b.txt; echo x > box; mkdir file; echo y > file/y; echo z > docs/a.txt; ln -s box l"
    done = run_python(KILLED_AT_EACH_CHANGE, Child(root).run(work).says().id)
    outcomes = done.stdout.splitlines()
    assert (done.returncode, done.stderr) == (0, "")
    assert len(outcomes) > 20
    assert set(outcomes) == {outcomes[-1]}
    assert tree(root) == start


def test_two_at_once_do_each_step_once(root):
    start = tree(root)
    found = record(Child(root).run("mv docs papers; rm -r box").says())
    with ThreadPoolExecutor() as pool:
        plans = list(pool.map(lambda _: restore(found, Store()), range(2)))
    assert sorted((len(plan.steps), plan.left) for plan in plans) == [(0, []), (len(found.steps), [])]
    assert tree(root) == start
