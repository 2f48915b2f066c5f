"""Reasoning that leaks into a reply, whole and as it streams."""

import random

import pytest

from councilkit.support.reasoning import AnswerStream, without_reasoning

DRAFT = 'Perhaps Redis.\n```json\n{"option": "Redis"}\n```'
ANSWER = 'Postgres, since a < b [1].\n\n```json\n{"option": "Postgres"}\n```'
PAIRS = [
    ("<think>", "</think>"),
    ("\n <Thinking>\n", "\n</Thinking>\n\n"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("<|channel>thought\n", "<channel|>"),
]


def streamed(text, seed, **options):
    chance, stream, shown, at = random.Random(seed), AnswerStream(), "", 0
    while at < len(text):
        size = chance.randint(1, 9)
        shown += stream.take(text[at : at + size], **options)
        at += size
    return shown, stream.rest()


@pytest.mark.parametrize(("opens", "closes"), PAIRS)
def test_reasoning_goes_whether_or_not_both_of_its_tags_are_there(opens, closes):
    assert without_reasoning(opens + DRAFT + closes + ANSWER) == ANSWER
    assert without_reasoning(DRAFT + closes + ANSWER) == ANSWER
    assert without_reasoning((opens + DRAFT + closes) * 2 + ANSWER) == ANSWER
    assert without_reasoning(f"{ANSWER}\n{opens}{DRAFT}{closes}") == ANSWER
    assert without_reasoning(f"{ANSWER}\n{opens}{DRAFT}") == ANSWER
    assert without_reasoning(opens + DRAFT) == ""


@pytest.mark.parametrize(
    "reasoning",
    [
        "Let me see. </think> ",
        "One ` tick.</think>",
        '```json\n{"option": "Redis"\n</think>\n',
        "<think>It ends at `</think>`, so Redis.</think>",
    ],
)
def test_untidy_reasoning_goes_too(reasoning):
    assert without_reasoning(reasoning + ANSWER) == ANSWER


@pytest.mark.parametrize(
    "paper",
    [
        "Strip `<think>` and ``</think>`` first.",
        "`</think>` ends it.",
        "It sends:\n\n```xml\n<think>\nHm.\n</think>\n```\n\nSo strip it.",
        "It sends:\n\n~~~\nHm.</think>\n~~~\nSo strip it.",
        "It sends:\n\n    <think>Hm.</think>\n\nSo strip it.",
        "Models put <think> and </think> around it, or end with </thought>.",
        '{"tldr": "Split at </think>, then parse", "quotes": ["<think>"]}',
    ],
)
def test_a_paper_about_the_tags_keeps_all_its_text(paper):
    assert without_reasoning(paper) == paper
    for seed in range(20):
        assert "".join(streamed(paper, seed)) == paper


@pytest.mark.parametrize(("opens", "closes"), PAIRS)
def test_a_stream_shows_the_answer_as_it_comes_and_none_of_the_reasoning(opens, closes):
    for seed in range(20):
        for text, held in ((opens + DRAFT + closes + ANSWER, False), (DRAFT + closes + ANSWER, True)):
            shown, rest = streamed(text, seed, may_be_reasoning=held)
            assert shown + rest == ANSWER
            assert shown.startswith("Postgres")


def test_a_stream_says_when_what_it_showed_was_reasoning():
    assert streamed(f"{DRAFT}</think>{ANSWER}", 0)[1] is None
