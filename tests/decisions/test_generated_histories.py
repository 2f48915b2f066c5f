"""Over generated git histories, every governed change is checked and shown to the seats, or is named as left out."""

import random
import shutil

import pytest
from governed import become_clone, change, code, governed_by_for, on_a_branch, reviewed, start_merging

from councilkit.decisions.checking import check_change
from councilkit.model.places import patch_rows
from councilkit.support.errors import BadInput

NAMES = [
    "a.py",
    "plan b/run.py",
    "two  spaces.py",
    "tâche.py",
    "[id]/page.tsx",
    'say "x".py',
    "-rf",
    "tab\t.py",
    "x.lock",
]
FOLDERS = ["src/jobs", "lib/[queue]", "work b/q", "ключ", "deep/er/queue"]


class History:
    """It knows where the governed folder is, and which lines the change has written there, without asking git."""

    def __init__(self, council, seed):
        self.council, self.random = on_a_branch(council), random.Random(seed)
        self.folder, self.unused = "src/queue", self.random.sample(FOLDERS, len(FOLDERS))
        self.marks, self.count, self.vacated = set(), 0, []

    def files(self):
        return sorted(path for path in (self.council.cwd / self.folder).rglob("*") if path.is_file())

    def mark(self):
        self.count += 1
        self.marks.add(line := f"mark_{self.count} = True")
        return line + "\n"

    def add(self):
        name = f"{self.folder}/{self.random.choice(NAMES)}"
        if not (self.council.cwd / name).exists():
            self.council.write(name, code(f"new{self.count}") + self.mark())

    def edit(self):
        with self.random.choice(self.files()).open("a") as file:
            file.write(self.mark())

    def elsewhere(self):
        self.count += 1
        self.council.write(f"other/{self.count}.py", code(f"other{self.count}"))

    def touch(self):
        self.random.choice(self.files()).touch()

    def move_folder(self):
        if self.unused:
            target = self.council.cwd / self.unused[-1]
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self.council.cwd / self.folder, target)
            self.vacated.append(self.folder)
            self.folder = self.unused.pop()

    def old_name_comes_back(self):
        if self.vacated:
            self.council.write(f"{self.random.choice(self.vacated)}/__init__.py", "from elsewhere import *\n")

    def rename_and_rewrite(self):
        self.commit()
        self.count += 1
        old = self.random.choice(self.files())
        new = old.rename(self.council.cwd / self.folder / f"renamed {self.count}.py")
        self.commit()
        new.write_text(self.mark())

    def stage(self):
        self.council.git("add", "-A")

    def commit(self):
        self.council.git("add", "-A")
        self.council.git("commit", "-qm", "Work", "--allow-empty")

    def main_moves_on(self, *, moving):
        self.council.git("checkout", "-q", "main")
        folder = self.folder
        if moving:
            self.move_folder()
        self.council.write("main.py", code("main"))
        self.commit()
        self.council.git("checkout", "-q", "work")
        self.folder = folder

    def work(self, steps):
        for step in self.random.choices(steps, k=self.random.randint(2, 5)):
            step()

    def play(self):
        chance = self.random.random
        if chance() < 0.3:  # long ago
            self.move_folder()
            self.commit()
            self.commit()
            self.council.git("branch", "-f", "main")
        small = [self.add, self.add, self.edit, self.edit, self.elsewhere, self.touch, self.stage]
        main_moved = chance() < 0.25
        self.main_moves_on(moving=main_moved)
        self.work([*small, self.commit, self.move_folder, self.rename_and_rewrite])
        self.commit()
        kind = self.random.choice(["full", "merging", "shallow", "sparse"])
        if kind == "merging" and not main_moved:
            start_merging(self.council)
        elif kind == "shallow":
            become_clone(self.council, "--depth", str(self.random.randint(2, 6)))
        elif kind == "sparse":
            self.council.git("sparse-checkout", "set", "--no-cone", "/*", "!/council-packets/", "!/docs/")
        self.work(small)
        if chance() < 0.3:
            self.move_folder()
        if kind != "shallow" and chance() < 0.6:
            self.old_name_comes_back()
        return kind


def hold_to_the_property(council, seed):
    history = History(council, seed)
    kind = history.play()
    try:
        subject = reviewed(council)
    except BadInput as error:
        assert kind == "shallow" and "shallow clone" in str(error)
        return
    checked = check_change(change(council)).findings
    if subject.gaps:
        assert kind == "shallow" and "shallow clone" in subject.gaps[0] and checked[0].kind == "shallow"
        return
    written = {
        (path.relative_to(council.cwd).as_posix(), line)
        for path in history.files()
        for line in path.read_text().split("\n")
        if line in history.marks
    }
    changed = [file.new for file in subject.change.files if file.new]
    governed = set(governed_by_for(council, *changed))
    left_out = {one.file for one in subject.diff.left_out}
    seen = {(row.file, row.text[1:]) for row in patch_rows(subject.diff.text.split("\n")) if row.text.startswith("+")}

    assert {path for path, _ in written} <= governed
    assert governed <= {file.path for one in subject.change.governed for file in one.files}
    assert governed <= {*subject.diff.shown, *left_out}
    assert {(path, line) for path, line in written if path not in left_out} <= seen
    assert all(path.endswith(".lock") for path in left_out) and "main.py" not in changed
    assert not [path for path in subject.diff.shown if path.startswith("other/")]
    kinds = {one.kind for one in checked if (kind, one.kind, one.level) != ("shallow", "shallow", "note")}
    assert kinds == ({"governed"} if subject.change.governed else set())


@pytest.mark.slow_after_first
@pytest.mark.parametrize("seed", range(80))
def test_a_governed_change_is_never_passed_over(council, seed):
    hold_to_the_property(council, seed)
