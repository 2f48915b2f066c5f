"""Whatever a model proposes, what is written reads back as the rules that were proved."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from councilkit.debate.replies import read_proposal
from councilkit.decisions.rules.reading import read_rulebook
from councilkit.decisions.rules.rulebook import Rulebook
from councilkit.decisions.rules.vetting import vet
from councilkit.decisions.rules.writing import with_proposals

TEXT = st.text("ab $(){}[]'\"\\:#-*!&|>,\n\té~0", max_size=8) | st.sampled_from(["null", "no", "~", "$$$", "$A"])
VALUE = st.recursive(
    TEXT | st.none() | st.integers() | st.floats(), lambda inner: st.lists(inner, max_size=2), max_leaves=3
)


def vetted(**proposal):
    return vet(read_proposal({"rules": [], **proposal}), (), Rulebook(), ["a.py"], lambda name: b"ab\n")


@settings(max_examples=120)
@given(st.sampled_from(["forbid", "forbid_code", "require", "forbid_files"]), TEXT, TEXT, VALUE)
def test_any_proposal_is_dropped_or_written_as_it_was(kind, pattern, words, odd):
    rule = {"id": "a", "message": words, kind: pattern, "language": "python", "examples": {"bad": [pattern]}}
    wire = {"metric": "m", "action": words, "above": odd}
    proposed = vetted(rules=[rule, {**rule, "id": "b", "in": odd}], tripwires=[wire], directives=[words], scope=odd)
    if not proposed.is_empty:
        book = read_rulebook(with_proposals(None, proposed).encode())
        assert [one.id for one in (*book.rules, *book.tripwires)] == [one.id for one in proposed.kept]
        assert all(one.bad == (pattern,) for one in book.rules)
        assert (book.directives, book.scope) == (proposed.directives, proposed.scope)


@pytest.mark.parametrize(
    "there", ["# Later.\n", "rules: []\n", "rules:\n", "directives: Mine.\n", "{directives: [Mine.]}"]
)
def test_proposals_join_a_file_of_any_shape(there):
    proposed = vetted(directives=["Theirs."], rules=[{"id": "a", "message": "m", "require": "x"}])
    text = with_proposals(there.encode(), proposed)
    book = read_rulebook(text.encode())
    assert book.directives == (*read_rulebook(there.encode()).directives, "Theirs.") and len(book.rules) == 1
    assert ("# Later." in text) == ("# Later." in there)
