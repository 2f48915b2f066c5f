"""A change to several files is made whole or not at all, or else the next command says so."""

import pytest

from councilkit.decisions import transaction
from councilkit.support.errors import BadInput


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("COUNCIL_HOME", str(tmp_path / "home"))
    (root := tmp_path / "repository").mkdir()
    for name in ("a.md", "b.md"):
        (root / name).write_text("old")
    return root


def texts(root):
    return {path.name: path.read_text() for path in root.iterdir()}


def stop_after_the_first_file(root, monkeypatch):
    put_in_place = transaction.put_in_place

    def then_stop(*paths, replace):
        put_in_place(*paths, replace=replace)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(transaction, "put_in_place", then_stop)
        transaction.apply(root, {root / "a.md": "new", root / "b.md": "new"})


def test_the_next_command_completes_it(root, monkeypatch):
    stop_after_the_first_file(root, monkeypatch)
    transaction.require_whole(root)
    assert texts(root) == {"a.md": "new", "b.md": "new"}


def test_a_file_that_was_edited_since_is_kept_and_named_once(root, monkeypatch):
    stop_after_the_first_file(root, monkeypatch)
    (root / "b.md").write_text("edited")
    with pytest.raises(BadInput, match=r"It changed a\.md, and its change to b\.md can no longer be made"):
        transaction.require_whole(root)
    transaction.require_whole(root)
    assert texts(root) == {"a.md": "new", "b.md": "edited"}


@pytest.mark.parametrize(("name", "error"), [("b.md", FileExistsError), ("b.md/c.md", NotADirectoryError)])
def test_a_new_file_that_cannot_be_made_undoes_the_rest(root, name, error):
    (root / "a.md").chmod(0o600)
    with pytest.raises(error) as raised:
        transaction.apply(root, {root / "a.md": "new", root / "c.md": "new", root / name: "new"}, new=[root / name])
    assert raised.value.filename == str(root / name)
    assert texts(root) == {"a.md": "old", "b.md": "old"} and (root / "a.md").stat().st_mode & 0o777 == 0o600
