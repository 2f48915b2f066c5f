import os
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from councilkit.packets.store import MAX_SLUG, slugify

topics = st.text() | st.lists(st.sampled_from([*"aZ9 -_./\\:#'\n\0é決İßǅ℀\u0301\ufe0f𠀀", "..", "word" * 9])).map(
    "".join
)


@given(topics)
def test_any_topic_gives_one_safe_file_name(topic):
    slug = slugify(topic)
    assert 0 < len(slug) <= MAX_SLUG
    assert len(os.fsencode(f"{slug}-999.md")) <= 250
    assert all(word and word[0].isalnum() for word in slug.split("-"))
    assert all(unicodedata.category(letter)[0] in "LNM" for letter in slug.replace("-", ""))
    assert not re.search("[A-Z]", slug)


@given(topics)
def test_a_slug_is_its_own_slug_however_its_accents_are_stored(topic):
    slug = slugify(topic)
    assert slugify(slug) == slug
    assert slugify(unicodedata.normalize("NFD", topic)) == slug


@pytest.mark.parametrize(
    ("topic", "slug"),
    [
        ("Move the job queue to Postgres?", "move-the-job-queue-to-postgres"),
        ("Don’t rewrite Café Zürich", "dont-rewrite-cafe-zurich"),
        ("Мой выбор", "мой-выбор"),
        ("क्या हम बदलें", "क्या-हम-बदलें"),
        ("⚠️ Ship it ❤️", "ship-it"),
        ("???", "decision"),
        ("CON", "con-decision"),
        ("seventeen " * 9, "-".join(["seventeen"] * 6)),
    ],
)
def test_a_slug_keeps_whole_words_in_any_script(topic, slug):
    assert slugify(topic) == slug


@pytest.mark.parametrize(
    ("topic", "slug"),
    [
        ("我们应该迁移到 Postgres 吗？", "我们应该迁移到-postgres-吗"),
        ("Queue: \"Redis\" or 'SQS' #42", "queue-redis-or-sqs-42"),
        ("../../etc/passwd", "etc-passwd"),
        ("First line\n---\nstatus: accepted", "first-line-status-accepted"),
    ],
)
def test_an_awkward_topic_gives_a_usable_name_and_comes_back_unchanged(council, provider, topic, slug):
    result = council.debate("--mode", "quick", "--topic", topic)
    assert result.out.strip() == f"council-packets/{slug}.md"
    assert (result.front["topic"], result.front["status"]) == (topic, "proposed")
    assert topic in provider.requests[0].shared
