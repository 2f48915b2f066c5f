"""Which option a typed text names."""

import pytest

from councilkit.debate.replies import spell_numbers
from councilkit.debate.tally import Names, match_option

PLAIN, LETTERED = ("Postgres", "Redis"), ("A: Postgres", "B: Redis")
NAMED = ["redis.", "Option B: Redis", "**Option B:** Redis", "B) Redis", "(b) Redis", "B - Redis", "B. **Redis**"]
NAMED += ["Option B — Redis", "B (Redis)", "Redis (Option B)", "Option: Redis"]


@pytest.mark.parametrize("options", [PLAIN, LETTERED, ("Option A - Postgres", "Option B - Redis")])
@pytest.mark.parametrize("text", NAMED)
def test_an_option_is_named_with_or_without_a_label(text, options):
    assert match_option(text, options) == Names(options).of(text) == Names(options).of_decision(text) == options[1]


@pytest.mark.parametrize("text", ["B", "b.", "(B)", "Option B", "**B**"])
def test_a_label_alone_counts_only_where_the_options_carry_labels(text):
    assert (match_option(text, LETTERED), match_option(text, PLAIN)) == ("B: Redis", None)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("A: Redis", LETTERED),
        ("B: Kafka", LETTERED),
        ("A or B", LETTERED),
        ("Not Redis", PLAIN),
        ("Redis (not yet)", PLAIN),
        ("Redis", ("A: Redis", "B: Redis")),
        ("2 - 3 engineers", ("3 engineers", "none")),
        ("1.5 GB", ("5 GB", "1 GB")),
        ("", PLAIN),
    ],
)
def test_an_unclear_text_names_no_option(text, options):
    assert match_option(text, options) is None


def test_a_number_is_a_vote_where_it_is_an_options_label():
    assert spell_numbers({"option": 2}, ["1. Postgres", "2. Redis"]) == {"option": "2. Redis"}
    assert spell_numbers({"option": 2}, PLAIN) == {"option": 2}


def test_decomposed_accents_name_the_same_option():
    assert match_option("Cafe\u0301", ["Café", "Cafe"]) == "Café"
