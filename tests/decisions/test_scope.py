"""Which decisions govern which paths."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sample import EVIDENCE, QUEUE, edit, front, plant

from councilkit.decisions.decisions import Decisions
from councilkit.decisions.scope import covered
from councilkit.decisions.signing import sign
from councilkit.repository.snapshot import Snapshot
from councilkit.support.errors import BadInput

PATHS = sorted(
    ["a.sql", "app/[id]/page.tsx", "db/b.sql", "src/jobs.py", "src/jobs/a.py", "src/jobs/x/b.ts", "src/jobs2/c"]
)
RECORD = "# 1. Use Redis\n\n## Status\n\nAccepted\n\n## Decision\n\nAll of `src/` goes through Redis.\n"


def governing(council, *paths, ref=None):
    catalog = Decisions(council.cwd).library.catalog(
        ref and Snapshot.of_commit(council.cwd, council.git("rev-parse", ref).strip())
    )
    return [one.path for one in catalog.accepted if one.governed(sorted(paths))]


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        *(([jobs], ["src/jobs/a.py", "src/jobs/x/b.ts"]) for jobs in ("src/jobs", "src/jobs/", "/src/jobs/**")),
        (["src/*.py"], ["src/jobs.py"]),
        (["*.sql"], ["a.sql", "db/b.sql"]),
        (["src/**/*.{py,ts}", "!src/jobs/a.py"], ["src/jobs.py", "src/jobs/x/b.ts"]),
        (["app/[id]/page.tsx"], ["app/[id]/page.tsx"]),
        (["app/[id]/**"], ["app/[id]/page.tsx"]),
        (["."], PATHS),
        (["jobs", "[", "src/[z-a]"], []),
    ],
)
def test_a_scope_is_paths_and_globs_from_the_root(scope, expected):
    assert covered(scope, PATHS) == expected


NAMES = st.lists(st.text("ab0.-", min_size=1, max_size=2), min_size=1, max_size=3).map("/".join)


@given(NAMES.filter(lambda name: name != "."), st.sets(NAMES))
def test_a_plain_path_covers_itself_and_what_is_below_it(name, paths):
    assert covered([name], sorted(paths)) == sorted(path for path in paths if f"{path}/".startswith(f"{name}/"))


def test_the_scope_is_the_evidence_until_accepting_sets_one(council):
    packet = plant(council)
    assert governing(council, EVIDENCE) == []

    assert f"It governs {EVIDENCE}, " in council("accept", "queue").err
    assert governing(council, EVIDENCE) == [QUEUE]

    accepted = council("accept", "queue", "--scope", ".\\src\\**, db/*.{sql,py}")
    assert front(packet)["scope"] == ["src/**", "db/*.{sql,py}"] and "no file matches db/" in accepted.err
    assert (governing(council, EVIDENCE), governing(council, "db/new.sql")) == ([], [QUEUE])
    with pytest.raises(BadInput, match="leaves the repository"):
        sign(Decisions(council.cwd), "queue", "accept", scope=["../x"])


def test_decisions_are_read_as_a_commit_had_them(council):
    packet = plant(council, status="accepted", scope="[src/**]")
    council.write("notes/0001-redis.md", RECORD)
    settings = council.write("council.yaml", "adrs: notes\n")
    council.commit()
    edit(packet, "accepted", "rejected")
    settings.unlink()

    assert governing(council, "src/new.py") == []
    assert governing(council, "src/new.py", ref="HEAD") == [QUEUE, "notes/0001-redis.md"]


def test_a_scope_follows_renamed_files_and_folders(council):
    plant(council, status="accepted")
    plant(council, "council-packets/workers.md", status="accepted", scope="[src/**/*.py]")
    council.git("mv", EVIDENCE, "docs/jobs.md")
    council.git("mv", "src", "lib")
    council.commit()
    council.git("mv", "docs/jobs.md", "docs/tâches.md")

    assert governing(council, "docs/tâches.md") == governing(council, "docs/jobs.md", ref="HEAD") == [QUEUE]
    assert governing(council, "lib/new.py") == ["council-packets/workers.md"]
