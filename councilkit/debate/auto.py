"""The mode `auto`: rules, not a model call, choose how much deliberation a question gets."""

import re

_CHOICE = re.compile(
    r"\b(?:should|shall|ought)\b|\b(?:vs|versus|decide|decision|choose|migrate|adopt|switch to|replace|rewrite)\b"
    r"|\b(?:is it worth|go or no)\b|^(?:move|drop|buy|keep|use)\b",
    re.IGNORECASE,
)
_OPEN = re.compile(
    r"\b(?:compare|comparison|trade-?offs?|pros and cons|best|better|review|evaluate|assess|recommend|design"
    r"|approach(?:es)?|alternatives?|risks?|strateg(?:y|ies)|improve|which)\b",
    re.IGNORECASE,
)
_EITHER = re.compile(r"(?:\S+ ){1,2}or \S", re.IGNORECASE)  # as in "Postgres or Redis?"
LONG_QUESTION = 300


def pick_mode(question: str, options: int) -> tuple[str, str]:
    """The mode, and the reason for it."""
    if options >= 2:
        return "debate", f"there are {options} options to choose between"
    if word := _CHOICE.search(question.strip()):
        return "debate", f"'{word[0].lower()}' asks for a decision"
    if _EITHER.match(question.strip()):
        return "debate", "it opens with a choice between alternatives"
    if word := _OPEN.search(question):
        return "compare", f"'{word[0].lower()}' asks for judgement, where several views help"
    if len(question) > LONG_QUESTION:
        return "compare", "the question is long, and may have several parts"
    return "quick", "the question is short, and no word in it asks for a choice or a judgement"
