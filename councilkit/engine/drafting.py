"""`council rules`: one seat drafts the rules of decisions that are already written, in one call for each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from councilkit.briefing.gather import Material, gather
from councilkit.debate.prompts import render
from councilkit.debate.replies import read_proposal, split_reply
from councilkit.decisions import transaction
from councilkit.decisions.decision import Decision
from councilkit.decisions.rules.proving import prove
from councilkit.decisions.rules.reading import read_rulebook
from councilkit.decisions.rules.rulebook import Rulebook, Unusable, rules_path
from councilkit.decisions.rules.vetting import vet
from councilkit.decisions.rules.writing import on_disk, with_proposals
from councilkit.decisions.surroundings import Surroundings
from councilkit.engine.deciding import Deciding
from councilkit.model.brief import Brief
from councilkit.model.proposals import ProposedEntry, ProposedRules
from councilkit.model.record import Record
from councilkit.model.source import Source
from councilkit.packets.store import Destination, check_writable
from councilkit.repository.sending import SendRules
from councilkit.secrets.screening import Screen
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.text import plain, text_hash

MAX_DECISIONS = 200
HABIT = 10  # a rule that is broken more often than this, under a decision in force, is likelier wrong than the code


class Drafting(Deciding):
    protocol = "drafting"

    def complete(self) -> None:
        self.request = replace(self.request, topic=render("rules-question"), mode="quick", explore=False, no_prior=True)
        super().complete()
        if len(self.request.rules_for) > MAX_DECISIONS:
            raise TooLarge(f"Rules are drafted for at most {MAX_DECISIONS} decisions at once.")
        self._root = self.decisions.library.root
        found = (self.decisions.speaking_for(self.decisions.library.find(typed)) for typed in self.request.rules_for)
        self._drafted = self.decisions.as_decisions(list({packet.name: packet for packet in found}.values()))
        self.keep_to_routes([decision.source for decision in self._drafted])
        for decision in self._drafted:
            if not self.decisions.library.inside(decision.path):
                raise BadInput(f"{decision.path} is outside this repository.")
            check_writable(self._root / rules_path(decision.path))
            try:
                self._rules_file(decision)
            except Unusable as error:
                raise BadInput(error.placed_in(rules_path(decision.path)), "mend it first") from None

    def _rules_file(self, decision: Decision) -> tuple[bytes | None, Rulebook]:
        """The decision's rules file, as bytes and as read. One that the decision overrules counts as empty."""
        data = on_disk(self._root / rules_path(decision.path))
        if data and decision.overrules(data):
            data = b""
        prove(book := read_rulebook(data or b""))
        return data, book

    def brief(self) -> Brief:
        self._around = Surroundings(self.decisions)
        brief = gather(self.request.part(Material), self.guard, ())
        screen = Screen(self.guard, allow=self.request.allow_secrets)
        return replace(brief, sources=(*brief.sources, *(self._source(decision, screen) for decision in self._drafted)))

    def _source(self, decision: Decision, screen: Screen) -> Source:
        """What the seat is shown of a decision. The user did not name its rules file, so that can be kept out."""
        (data, book), name = self._rules_file(decision), rules_path(decision.path)
        there = decode_any(data, name)[0] if data and not SendRules(self._root).why_not(name) else ""
        screen.text(name, there)
        said = decision.source.without_models(decision.text)
        if self.request.allow_secrets or self.guard.mask(said) != said:
            screen.text(decision.path, decision.source.text)  # the whole file, so that the line is the true one
        scope = decision.followed(decision.declared_scope or book.scope)
        paths = self._around.in_scope(scope)
        text = render(
            "rules-decision",
            path=decision.path,
            title=self.guard.mask(decision.title),
            option=decision.source.front.accepted_option,
            text=said,
            scope=scope,
            there=there,
            map=self.guard.mask(self._around.map(paths, decision.title)),
            terms=self.guard.mask(self._around.where_terms_are(said, paths)),
        )
        text, remark = plain(text), "with the paths of the files that it may govern"
        return Source(name=decision.path, kind="drafted", text=text, sha256=text_hash(text), remark=remark)

    def hints(self, brief: Brief) -> Iterator[str]:
        for decision in self._drafted:
            if decision.status != "accepted":
                yield f"{decision.path} is {decision.status}. Its rules are in force only while it is accepted."

    def to_file(self, record: Record, destination: Destination | None) -> tuple[Record, Destination | None]:
        results = []
        for decision, speech in zip(self._drafted, record.rounds[-1].speeches, strict=True):
            if (proposal := read_proposal(split_reply(speech.prose, cut=speech.cut)[1])) is None:
                results.append(ProposedRules(decision=decision.path, unwritten="no reply could be read"))
            else:
                results.append(self._write(decision, proposal))
        degraded = [
            f"No rules were written for {rules.decision}: {rules.unwritten}." for rules in results if rules.unwritten
        ]
        return replace(record, rules=tuple(results), degraded=(*record.degraded, *degraded)), None

    def _write(self, decision: Decision, proposal: Mapping[str, Any]) -> ProposedRules:
        name, proposed = rules_path(decision.path), ProposedRules()
        try:
            with transaction.changing(self._root, (self._root / name).parent):
                data, book = self._rules_file(decision)  # again, since a person may have edited it meanwhile
                scope = decision.followed(decision.declared_scope)
                proposed = vet(proposal, scope, book, self._around.checked, self._around.read)
                if decision.status == "accepted":
                    proposed = replace(proposed, entries=_softened(proposed.entries))
                if not proposed.is_empty:
                    path = self._root / name
                    transaction.apply(
                        self._root, {path: with_proposals(data, proposed)}, new=[path] if data is None else []
                    )
                    proposed.file = name
        except Unusable as error:
            proposed.unwritten = f"{name}: {error.cause}"
        except OSError as error:
            proposed.unwritten = f"{name} cannot be written: {error.strerror}"
        return replace(proposed, decision=decision.path)


def _softened(entries: Sequence[ProposedEntry]) -> tuple[ProposedEntry, ...]:
    """The entries, with a rule that today's code breaks by habit made a warning."""
    note = "made a warning, since so much of today's code breaks it"
    return tuple(
        replace(entry, fields={**entry.fields, "level": "warning"}, note=note)
        if entry.section == "rules" and (entry.matches or 0) > HABIT and entry.fields.get("level") != "warning"
        else entry
        for entry in entries
    )
