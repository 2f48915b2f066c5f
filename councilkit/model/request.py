"""What a user asks for. Each option here becomes a flag, an MCP parameter, a REST field and part of its identity."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal, TypeVar

from councilkit.model.choices import DEFAULT_MEMBERS, EFFORTS, TIERS
from councilkit.model.exploring import MAX_EXPLORE_ROUNDS, ROUNDS, TOKENS
from councilkit.model.modes import MODE_CHOICES
from councilkit.model.source import Attachment

ValueKind = Literal["text", "texts", "paths", "pairs", "switch", "count", "amount", "uploads"]
Part = TypeVar("Part")


@dataclass(frozen=True)
class RequestOption:
    group: str
    kind: ValueKind
    placeholder: str  # for its value, in the help
    help: str
    choices: Sequence[str] = ()
    withheld: Sequence[str] = ()  # the surfaces that do not offer it, on purpose
    tells_apart: bool = True  # whether two requests that differ in it are two runs, even with the same plan


def _option(default: Any, *about: Any, **more: Any) -> Any:
    metadata = {"option": RequestOption(*about, **more)}
    return (
        field(default_factory=dict, metadata=metadata) if default == {} else field(default=default, metadata=metadata)
    )


def _resolved(default: Any, *about: Any, **more: Any) -> Any:
    """An option that a server leaves out when it asks whether two requests are the same: their plans show it."""
    return _option(default, *about, **more, tells_apart=False)


QUESTION = "the question"
EVIDENCE = "the evidence"
COUNCIL = "the council"
ACCESS = "reaching the models"
MONEY = "the money"
RESULT = "the result"
REMOTE = ("mcp", "rest")  # a remote caller cannot move a key, blind the ceiling, or choose what is overwritten


@dataclass(frozen=True, kw_only=True)
class Request:
    """A question and how to decide it. A field that is None is left to the preset or the defaults."""

    topic: str = _resolved(MISSING, QUESTION, "text", "TEXT", "the question to decide, complete in itself")
    goal: str = _resolved("", QUESTION, "text", "TEXT", "what the decision is meant to achieve")
    options: Sequence[str] = _resolved(
        (), QUESTION, "texts", "TEXT", "two or more choices to vote on; else the seats name their own"
    )
    current: str = _resolved("", QUESTION, "text", "TEXT", "the option that is in force now")
    criteria: Sequence[str] = _resolved(
        (), QUESTION, "texts", "NAME=N", "what to score each option on, with its weight (default 1)"
    )
    language: str = _resolved("", QUESTION, "text", "NAME", "the language of the answers")

    context_files: Sequence[str] = _resolved((), EVIDENCE, "paths", "PATH", "files, file:10-80, folders or globs")
    context: str = _resolved("", EVIDENCE, "text", "TEXT", "free text: constraints, what was tried")
    attachments: Sequence[Attachment] = _resolved(
        (), EVIDENCE, "uploads", "", "documents that are not on disk", withheld=["terminal"]
    )
    git_ref: str | None = _resolved(
        None, EVIDENCE, "text", "REF", "a diff: uncommitted, staged, unstaged, a revision or a range"
    )
    images: Sequence[str] = _resolved((), EVIDENCE, "paths", "PATH", "PNG, JPEG, GIF or WebP files; up to 6")
    urls: Sequence[str] = _resolved((), EVIDENCE, "texts", "ADDRESS", "a page or a PDF to fetch")
    explore: bool | None = _resolved(None, EVIDENCE, "switch", "", "let the seats ask for any file in the repository")
    explore_in: str | None = _option(None, EVIDENCE, "text", "PATH", "explore only this folder")
    explore_rounds: int | None = _resolved(
        None, EVIDENCE, "count", "N", f"the most rounds of asking, 1 to {MAX_EXPLORE_ROUNDS} (default {ROUNDS})"
    )
    explore_tokens: int | None = _resolved(
        None, EVIDENCE, "count", "N", f"the most that exploring adds to the brief (default {TOKENS})"
    )
    experiments: bool | None = _resolved(
        None, EVIDENCE, "switch", "", "also let the seats test their claims, by running commands in a sandbox"
    )
    search: bool = _resolved(False, EVIDENCE, "switch", "", "search the web once, for the topic")
    search_query: str = _resolved("", EVIDENCE, "text", "TEXT", "search the web for this instead")
    follow: Path | str | None = _option(None, EVIDENCE, "text", "PACKET", "go on from a packet, or from a run's id")
    supersedes: Path | str | None = _option(
        None, EVIDENCE, "text", "PACKET", "go on from a packet, and replace it when this one is accepted"
    )
    amends: Path | str | None = _option(
        None, EVIDENCE, "text", "DECISION", "change part of an accepted decision; both then stay in force"
    )
    continues: Path | str | None = _option(
        None, EVIDENCE, "text", "PACKET", "go on with this proposed packet, in the same file", withheld=["terminal"]
    )
    answers: Sequence[str] = _resolved(
        (), EVIDENCE, "texts", "TEXT", "the owner's answers to its open questions, in order", withheld=["terminal"]
    )
    questions: Sequence[str] = _resolved(
        (), EVIDENCE, "texts", "TEXT", "the question that each answer is to", withheld=["terminal", "mcp"]
    )
    no_prior: bool = _option(False, EVIDENCE, "switch", "", "leave out the repository's accepted decisions")
    allow_secrets: bool = _resolved(
        False, EVIDENCE, "switch", "", "send the brief even if it holds keys", withheld=["rest"]
    )
    repo_access: bool = _resolved(
        False, EVIDENCE, "switch", "", "let codex and claude-cli seats read the repository", withheld=["rest"]
    )

    mode: str | None = _resolved(None, COUNCIL, "text", "MODE", "how the council deliberates", tuple(MODE_CHOICES))
    members: Sequence[str] | None = _resolved(
        None, COUNCIL, "texts", "A,B", f"roles, or auto (default {','.join(DEFAULT_MEMBERS)})"
    )
    tier: str | None = _resolved(None, COUNCIL, "text", "TIER", "which models sit (default standard)", TIERS)
    assign: Mapping[str, str] = _resolved(
        {}, COUNCIL, "pairs", "ROLE=MODEL", "a model for a role; chair is a role here"
    )
    preset: str | None = _resolved(
        None, COUNCIL, "text", "NAME", "a saved line-up, such as code-review; other choices beat it"
    )
    rounds: int | None = _resolved(None, COUNCIL, "count", "N", "the most rounds, in a mode that has a choice")
    no_chair: bool = _resolved(False, COUNCIL, "switch", "", "stop a review at its ranking")
    effort: str | None = _resolved(None, COUNCIL, "text", "LEVEL", "how hard every seat reasons", EFFORTS)
    temperature: float | str | None = _option(
        None, COUNCIL, "amount", "N", "from 0 to 2; sent only to the models that take one"
    )

    keys: str = _resolved(
        "auto", ACCESS, "text", "FROM", "auto (default), or only op (1Password), env or keyring", withheld=REMOTE
    )
    backend: str | None = _resolved(None, ACCESS, "text", "KIND", "api (default) or gateway", withheld=REMOTE)
    gateway_url: str | None = _resolved(None, ACCESS, "text", "URL", "or COUNCIL_GATEWAY_URL", withheld=REMOTE)
    gateway_token: str | None = _resolved(
        None, ACCESS, "text", "TOKEN", "or COUNCIL_GATEWAY_TOKEN, which others cannot see in ps", withheld=REMOTE
    )
    gateway_agent: str | None = _resolved(
        None, ACCESS, "text", "ID", "an OpenClaw agent; or COUNCIL_GATEWAY_AGENT", withheld=REMOTE
    )
    timeout: float | None = _resolved(
        None, ACCESS, "amount", "SECONDS", "seconds for each call (default 300, local 1800; twice that for the chair)"
    )

    max_cost: Decimal | float | str | None = _resolved(
        None, MONEY, "amount", "USD", "the ceiling in US dollars (default 5); a server's can only be lowered"
    )
    allow_unpriced: bool = _resolved(
        False, MONEY, "switch", "", "seat models whose price is not known", withheld=REMOTE
    )
    fresh: bool = _option(False, MONEY, "switch", "", "do not continue an unfinished run")

    slug: str | None = _option(None, RESULT, "text", "NAME", "the packet's name (default: from the topic)")
    out: Path | str | None = _option(
        None,
        RESULT,
        "text",
        "PATH",
        "the packet's file or folder (a debate's default: council-packets/)",
        withheld=REMOTE,
    )
    force: bool = _option(False, RESULT, "switch", "", "replace a packet of the same name", withheld=REMOTE)
    adr: bool | None = _option(None, RESULT, "switch", "", "also file the decision as an ADR")
    scope: Sequence[str] = _option((), RESULT, "texts", "GLOB", "the paths that the decision governs")

    # Set by the surface, not by its user.
    write_packet: bool = True
    needs_goal: bool = True
    default_mode: str = "debate"  # when neither `mode` nor the preset names one
    chore: bool = False  # with mode `quick`: do the task in `topic`, rather than advise on it
    review_base: str | None = None  # hold the change since this ref against the decisions that govern it
    fail_on: str = "high"  # the severity at which such a review fails
    rules_for: Sequence[str] = ()  # draft the rules of these decisions
    trial: str = ""  # tells a run of an evaluation from another that asks the same
    withheld: Sequence[Path] = ()  # files that exploring must not show
    cwd: Path = field(default_factory=Path.cwd)  # relative paths start here
    confine_to: Sequence[Path] | None = None  # no file outside these folders is read
    piped: bytes | None = None  # what standard input held, for a run that is resumed
    defaults: Mapping[str, Any] | None = None  # the user's as they were, for a run that is resumed
    resumes: str | None = None  # the unfinished run to go on with, where several would do
    command: Sequence[str] = ()  # the command line that `council show` gives for finishing the run

    def __post_init__(self) -> None:
        object.__setattr__(self, "cwd", Path(self.cwd).absolute())
        if self.experiments and self.explore is None:
            object.__setattr__(self, "explore", True)

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in vars(self).items() if name not in ("gateway_token", "piped"))
        return f"Request({', '.join(shown)})"

    @property
    def goes_on_from(self) -> dict[str, str]:
        """Each field that names an earlier decision, and what it names."""
        links = {"follow": self.follow, "supersedes": self.supersedes, "amends": self.amends}
        return {name: str(typed) for name, typed in links.items() if typed is not None}

    def part(self, kind: type[Part], **instead: Any) -> Part:
        """Build the dataclass `kind` from this request's fields of the same names, or from `instead`."""
        return kind(**{name: getattr(self, name) for name in kind.__annotations__ if name not in instead} | instead)


OPTIONS: dict[str, RequestOption] = {item.name: item.metadata["option"] for item in fields(Request) if item.metadata}


def default_of(name: str) -> Any:
    item = Request.__dataclass_fields__[name]
    return {} if item.default is MISSING else item.default


def options_for(surface: str) -> dict[str, RequestOption]:
    return {name: option for name, option in OPTIONS.items() if surface not in option.withheld}
