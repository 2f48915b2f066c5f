"""Questions with a known answer: from a file, or from the decisions that the team accepted."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from councilkit.briefing.sources import as_evidence
from councilkit.debate.prompts import render
from councilkit.decisions import evidence
from councilkit.decisions.decisions import Decisions
from councilkit.model.source import Attachment
from councilkit.packets.handover import read_handover
from councilkit.packets.packet import Packet
from councilkit.repository.changes import Comparison
from councilkit.repository.commits import commit_of, require_git
from councilkit.repository.sending import SendRules
from councilkit.repository.snapshot import Snapshot
from councilkit.support.errors import BadInput
from councilkit.support.files import read_text, real, within
from councilkit.support.text import did_you_mean, fold, one_line, split_lines, unix_lines

MAX_CASES = 2000
NOTE = "the owner's context"


@dataclass(kw_only=True)
class Case:
    id: str
    where: str  # for a message: a line of the file, or a packet
    topic: str
    options: Sequence[str]
    answer: str
    goal: str = ""
    context: str = ""
    files: Sequence[str] = ()
    attachments: Sequence[Attachment] = ()
    folder: Path  # paths start here
    repo: Path | None = None


class _CaseLine(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str | None = None
    goal: str | None = None
    topic: str = Field(min_length=1)
    options: list[str] = Field(min_length=2)
    answer: str
    context: str | None = None
    files: list[str] | None = None
    repo: str | None = None


def read_cases(path: Path) -> list[Case]:
    """The cases of a JSONL file. It may be anybody's, so it can name only what lies in its own folder."""
    if not path.is_file():
        raise BadInput(f"{path} is not a file of cases.")
    cases: dict[str, Case] = {}
    for number, text in enumerate(unix_lines(read_text(path)).split("\n"), 1):
        if text.strip():
            case = _case(text, f"{path.name}:{number}", real(path.parent), number)
            if (first := cases.setdefault(case.id, case)) is not case:
                raise BadInput(f"{case.where}: the id '{case.id}' is also that of {first.where}.")
            if len(cases) > MAX_CASES:
                raise BadInput(f"{path.name} has more than {MAX_CASES:,} cases.")
    if not cases:
        raise BadInput(f"{path.name} holds no case.")
    return list(cases.values())


def _case(text: str, where: str, folder: Path, number: int) -> Case:
    try:
        line = _CaseLine.model_validate(json.loads(text))
    except ValidationError as error:
        first = max(error.errors(), key=lambda problem: problem["type"] == "extra_forbidden")
        key = one_line(str(first["loc"][0]), 40) if first["loc"] else "the line"
        if first["type"] == "extra_forbidden":
            raise BadInput(f"{where}: unknown key '{key}'. {did_you_mean(key, _CaseLine.model_fields)}") from None
        raise BadInput(f"{where}: {key}: {first['msg'].partition(' or instance')[0].lower()}.") from None
    except (ValueError, RecursionError):
        raise BadInput(f"{where}: it is not JSON. Each case is one object, on one line.") from None
    options = [one_line(option) for option in line.options]
    if len(set(map(fold, options))) < len(options):
        raise BadInput(f"{where}: two of its options are the same.")
    if not (answer := next((option for option in options if fold(option) == fold(line.answer)), None)):
        raise BadInput(f"{where}: the answer is not one of the options. {did_you_mean(line.answer, options)}")
    repo = None if line.repo is None else real(folder / line.repo.replace("\\", "/"))
    if repo and not (within(repo, [folder]) and repo.is_dir()):
        raise BadInput(f"{where}: repo must be a folder beside the file of cases, or below it.")
    as_given = line.model_dump(include={"goal", "topic", "context", "files"}, exclude_none=True)
    name = one_line(line.id or f"line-{number}", 100)
    return Case(id=name, where=where, options=options, answer=answer, folder=folder, repo=repo, **as_given)


def from_packets(decisions: Decisions, trees: Path | None) -> tuple[list[Case], list[str]]:
    """The cases, and why each other accepted packet makes none. To be explored, each commit is laid out in `trees`."""
    require_git(decisions.library.root)
    packets, problems = decisions.search(["accepted"])
    cases = []
    for packet in sorted(packets, key=lambda packet: packet.name):
        try:
            cases.append(_from_packet(packet, decisions, trees))
        except BadInput as error:
            problems.append(f"{packet.name} is left out: {error.cause}")
    if not cases:
        raise BadInput(" ".join(["No accepted packet here makes a case.", *problems[:5]]))
    return cases, problems


def _from_packet(packet: Packet, decisions: Decisions, trees: Path | None) -> Case:
    root, front = decisions.library.root, packet.front
    named: Sequence[str | None] = front.options or [vote for seat in front.seats for vote in (seat.first, seat.final)]
    offered = (name for name in (*named, front.decision, packet.choice) if name is not None)
    options = list({fold(name): name for name in offered}.values())
    if packet.choice is None or len(options) < 2:
        raise BadInput("it records no choice between options.")
    if not (commit := commit_of(root, front.commit)):
        raise BadInput("this clone does not have the commit at which it was debated.")
    then = Snapshot.of_commit(root, commit)
    tree = trees and trees / commit / root.name
    if tree and not tree.exists():
        _lay_out(then, tree, decisions)
    return Case(
        id=packet.name.removesuffix(".md"),
        where=packet.name,
        goal=front.goal,
        topic=front.topic or packet.title,
        options=options,
        answer=packet.choice,
        context=render("answered", context=read_handover(packet).context, answers=front.answers),
        attachments=list(_evidence_then(packet, then, decisions)),
        folder=tree or root,
        repo=tree,
    )


def _evidence_then(packet: Packet, then: Snapshot, decisions: Decisions) -> Iterator[Attachment]:
    """The packet's files as they were at its debate. BadInput if any cannot be had exactly."""
    root = decisions.library.root
    rules, renewed = SendRules(root), sum(row.action == "accept" for row in packet.front.signoffs) > 1
    if elsewhere := [row.path for row in packet.front.context if row.outside and row.path != NOTE]:
        raise BadInput(f"{one_line(elsewhere[0], 80)} is not in the repository.")
    for row in evidence.watched_files(packet):
        name = row.path
        if not then.exists(name):  # accepting again records a file under its new name
            name = next((file.old for file in Comparison(root, then.commit).files if file.new == name), None) or name
        if (data := then.read(name)) is None:
            raise BadInput(f"{name} was not committed when it was debated.")
        if rules.why_not(name, data) or rules.why_not(row.path):
            continue
        if row.lines or row.lost_lines:  # never more of the file than was attached
            text, lines = evidence.as_recorded(data, row) or ("", None)
            if not lines:
                raise BadInput(f"the lines of {name} that it was given cannot be found at its commit.")
            data = ("".join(split_lines(text)[lines[0] - 1 : lines[1]]).removesuffix("\n") + "\n").encode()
        elif as_evidence(data, name)[1] != row.sha256 and not renewed:  # accepting again records newer hashes
            raise BadInput(f"{name} had uncommitted changes when it was debated.")
        yield Attachment(name, data)


def _lay_out(then: Snapshot, tree: Path, decisions: Decisions) -> None:
    """Write the commit's files into `tree`, without records of decisions or what is kept from the seats today."""
    rules = SendRules(decisions.library.root)
    adrs = {adr.name for adr in decisions.library.catalog(then).adrs}
    names = [name for name in then.names if not (".." in name.split("/") or name in adrs or rules.why_not(name))]
    then.fetch(names)
    tree.mkdir(parents=True)
    for name in names:
        if (data := then.read(name)) is not None and not rules.why_not(name, data):
            (tree / name).parent.mkdir(parents=True, exist_ok=True)
            (tree / name).write_bytes(data)
