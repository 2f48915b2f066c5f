"""The members `auto`: rules, not a model call, choose the roles that suit a question and its files."""

import re
from collections.abc import Sequence

from councilkit.model.choices import DEFAULT_MEMBERS

DIFF = "a diff"  # stands among the paths for changes from git
# For each role: the starts of words in a question, and patterns in a file's path, that call for it.
_SIGNS = {
    "security": (
        r"secur|auth(?!or\b|ors\b)|oauth|sso\b|login|password|credential|secret|encrypt|permission|vulnerab|cve\b",
        r"auth(?!or)|secur|crypt|\biam\b|\.rego$",
    ),
    "architect": (
        r"architect|refactor|rewrit|monolith|microservice|schema|api\b|database|framework|librar|coupl",
        r"\.(?:py|[jt]sx?|go|rs|java|kt|rb|php|cs|c|cc|cpp|h|swift|scala|sql|proto|graphql|diff|patch)$"
        r"|\bsrc\b|^a diff$",
    ),
    "operator": (
        r"deploy|migrat|on-call|outage|incident|uptime|rollback|rollout|kubernetes|infrastructure|monitor|scal(?:e|ing)",
        r"dockerfile|compose\.ya?ml|\.(?:tf|log|service)$|\b(?:k8s|helm|workflows|migrations|deploy)\b",
    ),
    "economist": (
        r"cost|pric(?:e|ing)|budget|revenue|spend|buy|vendor|licen[cs]|roi\b|cheap|expensive|hir(?:e|ing)",
        r"\.(?:csv|tsv|xlsx?|ods)$|budget|pricing|invoice",
    ),
    "user-advocate": (
        r"users?\b|customer|usabilit|accessib|onboard|ux\b|ui\b|deprecat|redesign",
        r"\.(?:png|jpe?g|gif|webp|css|vue|svelte)$",
    ),
    "ethicist": (r"privacy|consent|ethic|fair(?:ness)?\b|bias|gdpr|surveill|layoff|personal data|tracking", r"privacy"),
    "historian": (r"again\b|last time|revisit|legacy|previous|post-?mortem", r"post-?mortem|\badrs?\b|changelog"),
    "strategist": (r"strateg|roadmap|market|competit|long-term|priorit|acqui", r"roadmap|\.pptx$"),
    "innovator": (r"alternative|brainstorm|ideas?\b|stuck|what else", r"brainstorm"),
}


def suited_roles(question: str, paths: Sequence[str], assigned: Sequence[str]) -> dict[str, str]:
    """As many roles as usually sit, each with the reason for it. The skeptic always does."""
    signs: dict[str, list[str]] = {}
    for role, (words, files) in _SIGNS.items():
        said = dict.fromkeys(word.lower() for word in re.findall(rf"\b(?:{words})\w*", question, re.IGNORECASE))
        attached = [path for path in paths if re.search(files, re.sub(r":[\d-]+$", "", path), re.IGNORECASE)]
        signs[role] = [*(f"the question says '{word}'" for word in said), *(f"{p} is attached" for p in attached[:1])]
    chosen = {"skeptic": "every decision needs a doubter"} | dict.fromkeys(assigned, "it was given a model")
    ranked = [(role, signs[role][0]) for role in sorted(signs, key=lambda role: -len(signs[role])) if signs[role]]
    for role, why in [*ranked, *((role, "a usual member") for role in DEFAULT_MEMBERS)]:
        if len(chosen) < len(DEFAULT_MEMBERS):
            chosen.setdefault(role, why)
    return chosen
