"""When two runs hold the same debate, so that one can reuse the calls of the other."""

from collections.abc import Sequence
from dataclasses import replace

from councilkit.calls.journal import digest
from councilkit.debate.prompts import shared_brief
from councilkit.engine.memory import prior_sources
from councilkit.model.brief import Brief


def own_brief(brief: Brief, prior: Sequence[str]) -> Brief:
    """The brief without the accepted decisions, so that accepting a packet does not void a run's paid calls."""
    accepted = prior_sources(prior)
    return replace(brief, sources=tuple(source for source in brief.sources if source not in accepted))


def debate_digest(protocol: str, brief: Brief, prior: Sequence[str]) -> str:
    """A hash of what is asked, whoever sits. Journals are named by it, so changing it orphans unfinished runs."""
    images = (image.sha256 for image in brief.images)
    fetching = [brief.search, brief.addresses, brief.exploring and (brief.exploring.rounds, brief.exploring.folder)]
    return digest(
        [
            protocol,
            shared_brief(replace(own_brief(brief, prior), today="")),
            *fetching,
            *images,
            *(source.name for source in brief.sources if source.kind == "drafted"),  # not in the shared brief
            *filter(None, [brief.earlier, brief.may_run]),
        ]
    )
