"""Whether rules do what their examples say."""

from councilkit.decisions.rules.matching import Content, compiled, hits, matching_code
from councilkit.decisions.rules.rulebook import Rule, Rulebook, RuleOrTripwire, Unusable, label
from councilkit.decisions.scope import covered, tidy
from councilkit.repository.languages import call_in_context
from councilkit.support.text import one_line


def prove(book: Rulebook) -> None:
    """Raises Unusable for the first pattern that cannot be used, or example that fails."""
    for entry in book.entries:
        prove_entry(entry)


def prove_entry(entry: RuleOrTripwire) -> None:
    try:
        if isinstance(entry, Rule):
            _try_examples(entry)
        elif entry.count:
            compiled(entry.count)
    except Unusable as error:
        raise Unusable(f"{label(entry)}: {error.cause}", entry.line) from None


def _try_examples(rule: Rule) -> None:
    if rule.kind in ("forbid", "require"):
        compiled(rule.pattern)
    for example in rule.bad:
        if not _breaks(rule, example):
            raise Unusable(f"it does not catch its bad example '{one_line(example, 80)}'")
    for example in rule.good:
        if _breaks(rule, example):
            raise Unusable(f"it catches its good example '{one_line(example, 80)}'")


def _breaks(rule: Rule, example: str) -> bool:
    if rule.kind == "forbid_files":
        return bool(covered(rule.globs, [tidy(example)]))
    if rule.language == "php" and "<?" not in example:  # outside its tag, PHP is only text
        example = f"<?php {example}"
    example = call_in_context(rule.language, example) or example
    content = Content("example", example.encode(errors="replace"))
    return bool(matching_code(rule.pattern, rule.language, content) if rule.language else hits(rule, content))
