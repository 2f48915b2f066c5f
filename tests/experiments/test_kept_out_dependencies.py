"""`.councilignore` holds inside the dependencies that an experiment is shown."""

import pytest

from councilkit.experiments import dependencies
from councilkit.support.errors import BadInput

LIB = ".venv/lib/python3.11/site-packages"
PYC = f"{LIB}/__pycache__/prices.cpython-311.pyc"
FILES = (".venv/pyvenv.cfg", ".venv/bin/python", f"{LIB}/prices.py", PYC, f"{LIB}/six.py", "package.json")


@pytest.fixture
def under(council, inside):
    for name in (*FILES, "node_modules/.store/acme/index.js", "node_modules/.store/acme/.npmrc"):
        council.write(name, "")
    (council.cwd / "node_modules/acme").symlink_to(".store/acme")

    def found(rules):
        council.write(".councilignore", rules)
        with inside.environment():
            return dependencies.Dependencies(council.cwd, ["package.json"])

    return found


def test_what_is_listed_is_hidden_also_compiled_or_behind_a_link(under, council):
    hidden = under("prices.py\n/node_modules/acme\n").mounts().hidden
    ours = {path.relative_to(council.cwd).as_posix() for path in hidden if path.is_relative_to(council.cwd)}
    assert ours == {f"{LIB}/prices.py", PYC, "node_modules/.store/acme"}


def test_a_folder_of_dependencies_that_is_listed_is_not_used(under, council):
    found = under(".venv/\nnode_modules\n")
    assert not any(path.is_relative_to(council.cwd) for path in found.mounts().shown)
    assert "without an environment" in found.tools[0]


def test_more_than_can_be_hidden_is_refused(under, monkeypatch):
    monkeypatch.setattr(dependencies, "MOST_KEPT_OUT", 2)
    under("six.py\n").check()
    with pytest.raises(BadInput, match="too many to hide"):
        under("*.py\n").check()
