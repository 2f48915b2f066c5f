"""Writing a record's packet, with its ADR and its rules. Another attempt of the same run takes their place."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from councilkit.calls.journal import Filing, Journal
from councilkit.decisions import adr
from councilkit.decisions import transaction as changes
from councilkit.decisions.evidence_diff import keep_uncommitted
from councilkit.decisions.library import Library
from councilkit.decisions.rules.rulebook import Unusable, is_unedited, rules_path, stamped
from councilkit.decisions.succession import reinstate
from councilkit.engine.planned_run import PlannedRun
from councilkit.model.proposals import ProposedRules
from councilkit.model.record import Record
from councilkit.packets.frontmatter import Editor
from councilkit.packets.packet import Packet, parse_packet
from councilkit.packets.store import Destination
from councilkit.support.errors import BadInput, Unwritten
from councilkit.support.text import text_hash, unix_lines


def file_packet(planned: PlannedRun, record: Record, journal: Journal) -> Record:
    """Write the packet, and what is filed with it. The record that comes back says where."""
    record, destination = planned.kind.to_file(record, planned.destination)
    library, folder = planned.kind.decisions.library, planned.adr_folder
    if destination is None:
        return record
    if folder and record.lacks_verdict:
        record, folder = replace(record, degraded=(*record.degraded, "With no verdict, no ADR was filed.")), None
    try:
        with changes.changing(library.root, destination.path.parent):
            if own := journal.own_packet:  # it may have been put in place since the plan was made
                destination = replace(destination, drafts={**destination.drafts, own[0]: own[1]})
            try:
                return _file(planned, record, destination, folder, journal)
            except OSError as error:
                if folder is None:
                    raise
                degraded = (*record.degraded, f"The ADR could not be written: {error.strerror}.")
                return _file(planned, replace(record, degraded=degraded), destination, None, journal)
    except OSError as error:
        cause = f"{destination.path} could not be written ({error.strerror}), so the packet is printed instead."
        raise Unwritten(cause, record.markdown) from None


def _file(
    planned: PlannedRun, record: Record, destination: Destination, folder: Path | None, journal: Journal
) -> Record:
    """Write the packet and its ADR together. A name that was taken meanwhile gets a number, even the user's own."""
    library, taken = planned.kind.decisions.library, set()
    while True:
        filed, texts = replace(record, packet=(path := destination.likely)), dict[Path, str]()
        new = [] if destination.replaces(path) else [path]
        earlier = None if new else journal.own_adr(path)
        if (continued := planned.kind.rewrites) and not new:
            filed, texts = _continued(filed, continued, library)
            earlier, folder = (None, None) if continued.front.adr else (earlier, folder)
        elif not (new or earlier):
            texts = _displaced_adr(path, destination, library)
        if adr_path := earlier or (
            folder and adr.next_path(folder, path, record.topic, record.supersedes or record.amends)
        ):
            editor = Editor(record.markdown, path.name)
            editor.set("adr", name := library.name_of(adr_path))
            if earlier is None:
                new.append(adr_path)
            if earlier is None or journal.wrote(earlier):  # a person's edits stay
                texts[adr_path] = adr.compose(record, adr_path, path, library)
                editor.set("adr_sha256", text_hash(texts[adr_path]))
            filed = replace(filed, adr=name, markdown=editor.text)
        filed, rules = _chairs_rules(path, filed, library)
        adr_name, adr_text = (str(adr_path), texts.get(adr_path)) if adr_path else (None, None)
        journal.files(Filing(str(path), filed.markdown, adr_name, adr_text))
        try:
            changes.apply(library.root, {destination.file(path): filed.markdown, **texts, **rules}, new=new)
            keep_uncommitted(parse_packet(filed.markdown, path.name), library.root, planned.guard)
            return filed
        except FileExistsError as error:
            if error.filename in taken:
                raise
            taken.add(error.filename)


def _continued(record: Record, packet: Packet, library: Library) -> tuple[Record, dict[Path, str]]:
    """The record of a continued packet, and the new text of its ADR, unless a person has edited that."""
    assert packet.path
    with suppress(BadInput):
        if not (filed := adr.filed_with(packet, library)):
            return record, {}
        if text_hash(unix_lines(filed[1])) == packet.front.adr_sha256:
            text, editor = adr.compose(record, filed[0], packet.path, library), Editor(record.markdown, packet.name)
            editor.set("adr_sha256", text_hash(text))
            return replace(record, adr=packet.front.adr, markdown=editor.text), {filed[0]: text}
    if record.decision == record.earlier_decision:
        return record, {}
    line = f"{packet.front.adr} may have been edited, so it is left, with the earlier decision. Bring it up to date."
    return replace(record, degraded=(*record.degraded, line)), {}


def _displaced_adr(path: Path, destination: Destination, library: Library) -> dict[Path, str]:
    """The edits for a packet that is overwritten: its ADR is deprecated, and what it superseded stands again."""
    with suppress(BadInput):
        if destination.force and path.is_file():
            old = library.read(path)
            return (reinstate(old, library) if old.stands else {}) | adr.follow(old, library, "deprecated")
    return {}


def _chairs_rules(packet: Path, record: Record, library: Library) -> tuple[Record, dict[Path, str]]:
    """The rules file to write with the packet. An earlier verdict's is replaced, unless a person has edited it."""
    path = packet.with_name(rules_path(packet.name))
    proposed = replace(record.rules[0] if record.rules else ProposedRules(), decision=library.name_of(packet))
    if proposed.is_empty and not path.exists():
        return record, {}
    from councilkit.decisions.rules.writing import on_disk, with_proposals  # most runs need no ruamel

    name = library.name_of(path)
    try:
        if (there := on_disk(path)) is not None and not is_unedited(there):
            raise Unusable("a person has edited it, so it is left as it is. See that it still fits the decision")
        text = stamped("" if proposed.is_empty else with_proposals(None, proposed))
    except Unusable as error:
        return replace(record, rules=(replace(proposed, unwritten=f"{name}: {error.cause}"),)), {}
    return replace(record, rules=(replace(proposed, file=name),) if record.rules else ()), {path: text}
