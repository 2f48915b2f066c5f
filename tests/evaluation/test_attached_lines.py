"""A case that is made from a packet holds no more of a file than the debate was given."""

import pytest

FILE = "Private: the merger.\nForty jobs.\nTwo workers.\nPrivate: the layoffs.\n"


@pytest.mark.parametrize(
    ("later", "makes_a_case"),
    [(FILE, True), ("New.\n" + FILE, True), (FILE.replace("Forty", "Fifty"), False), (None, False)],
    ids=["same", "moved", "changed", "moved, then removed"],
)
def test_accepting_again_never_widens_a_range_to_the_whole_file(council, provider, later, makes_a_case):
    file = council.write("load.md", FILE)
    council.commit()
    council.debate("--option", "Postgres", "--option", "Redis", "--context-files", "load.md:2-3", "--slug", "queue")
    assert council("accept", "queue").code == 0
    file.write_text(later or "New.\n" + FILE)
    assert council("accept", "queue").code == 0
    if later is None:
        file.unlink()
        assert council("accept", "queue").code == 0
    provider.reset()

    result = council("eval", "--from-packets", *council.gateway, "--yes", "--arms", "quick")
    sent = "".join(seen.prompt for seen in provider.requests)
    assert "Private" not in sent
    assert ("Forty jobs." in sent and "Two workers." in sent) == makes_a_case
    assert ("the lines of load.md" in result.err) != makes_a_case
