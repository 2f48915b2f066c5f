"""What a request that succeeds is answered with.

Most routes return one of these. A plan, a run, a packet, the history and a check hold more than is promised here, so
their routes send a JsonAnswer as it is, name the model only for the OpenAPI document, and are held to it by a test.
"""

from typing import Any, Literal

from pydantic import BaseModel, Field

from councilkit.decisions.finding import Finding
from councilkit.decisions.signoffs import Approvals
from councilkit.model.debate import Dissent
from councilkit.model.experiments import Experiment
from councilkit.server.runs import State
from councilkit.surfaces.web.problems import Error


def _about(description: str) -> Any:
    return Field(description=description)


def _maybe(description: str, default: Any = None) -> Any:
    return Field(default, description=description)


class SeatJson(BaseModel):
    role: str
    model: str
    family: str
    effort: str | None
    host: str


class PlanJson(BaseModel):
    topic: str
    goal: str
    options: list[str]
    criteria: dict[str, float] = _about("Each with its weight.")
    mode: str
    tier: str
    phases: list[str]
    seats: list[SeatJson]
    chair: SeatJson | None
    calls: int
    reused: int = _about("The calls that an earlier attempt paid for.")
    estimate_usd: float = _about("For the calls that are left.")
    spent_usd: float = _about("By earlier attempts.")
    ceiling_usd: float
    cost_by_seat: dict[str, float] = _about("A seat whose price is not known is absent.")
    deadlines: dict[str, float] = _about("By role, the seconds that a call may take. A relay seat has none.")
    hosts: list[str] = _about("Where the brief goes.")
    sources: list[dict[str, Any]] = _about("What is sent: each has a `name`, a `kind` and its `tokens`.")
    left_out: list[str]
    supersedes: str | None = _about("The decision that this one replaces, once it is accepted.")
    packet: str | None
    warnings: list[str]
    refusal: str | None = _about("Why the run may not go ahead.")
    confirmation: str = _about("Send it back to start exactly this run.")


class ChangedPlan(Error):
    plan: PlanJson = _about("As it now is. Nothing was spent.")


class RecordJson(BaseModel):
    run: str
    decision: str | None
    tldr: str
    recommendation: str
    vote: str
    against_majority: bool
    ready: bool = _about("False when half the seats or more would first want what is in `needs`.")
    needs: list[str]
    open_questions: list[str]
    dissents: list[Dissent]
    degraded: list[str] = _about("Whatever was lost on the way.")
    cost_usd: float
    packet: str | None


class WaitingSeatJson(BaseModel):
    role: str
    phase: str
    declared: str = _about("Who is said to answer.")
    form: str = _about("The kind of reply that is asked for, such as prose, ballot, scores or verdict.")
    prompt: str
    labels: list[str] = _about("Of the answers to score.")
    must_decide: bool
    given: list[dict[str, str]] = _about("What its prompt holds of the debate so far: each has a `name` and `html`.")
    problem: str | None = _maybe("With the reply that was given.")
    earlier_reply: str | None = _maybe("Its reply from before the brief changed. It can be sent again as it is.")
    earlier: dict[str, Any] | None = _maybe("That reply as `html`, and as a form's `values`.")


class RunSummary(BaseModel):
    id: str = _about("Of this start of the run.")
    run: str = _about("Its id in the history.")
    state: State
    topic: str
    spent_usd: float
    error: str | None


class RunJson(RunSummary):
    plan: PlanJson | None
    record: RecordJson | None = _about("Once it has finished. It has all that the command's JSON has.")
    waiting: list[WaitingSeatJson] | None = _maybe("The relay seats that it waits for.")
    markdown: str | None = _maybe("The packet, if it could not be written.")


class Runs(BaseModel):
    runs: list[RunSummary]


class EventJson(BaseModel):
    """The `data` of a server-sent event."""

    kind: Literal["waiting", "started", "text", "retry", "done", "reused", "lost", "note", "found", "ended"]
    spent_usd: float
    role: str | None = None
    phase: str | None = None
    text: str | None = _maybe("The next piece of the reply, for kind `text`. Otherwise a message.")
    tokens: int | None = None
    at: float | None = _maybe("When it happened, in seconds since 1970.")
    authors: list[str] | None = _maybe("For a score sheet: the roles whose answers are A, B and so on.")
    refused: bool | None = _maybe("For kind `found`: the seat was not given what it asked for.")
    experiment: Experiment | None = _maybe("For kind `found`: with `exit` null as it starts, then with its result.")
    html: str | None = _maybe("The whole reply, if HTML was asked for.")
    vote: str | None = None
    readable: bool | None = _maybe("With `html`: whether its ballot, scores or verdict could be read.")
    ready: bool | None = _maybe("With `html`: false if the seat would first want what is in `needs`.")
    needs: list[str] | None = None
    state: State | None = _maybe("For kind `ended`.")
    server_stopping: bool | None = _maybe("For kind `ended`: the server is going down.")


class PacketNow(BaseModel):
    path: str
    status: str
    decision: str | None


class PastRun(BaseModel):
    id: str
    started: str
    state: Literal["finished", "degraded", "running", "waiting", "unfinished", "replaced"]
    topic: str
    mode: str
    decision: str | None = _about("The chair's.")
    saved_calls: int
    cost_usd: float
    cwd: str
    here: bool = _about("Whether it was made in this repository.")
    packet: str | None = _about("Where its packet was written.")
    filed: PacketNow | None = _about("That packet as it now is, if this repository has it.")
    resumable: bool = _about("Whether this server can go on with it. A degraded run can be, if it has no verdict.")
    why_not: str | None = _about("For an unfinished run that it cannot go on with: why, and what to do.")


class History(BaseModel):
    runs: list[PastRun]
    problems: list[str]


class Packets(BaseModel):
    packets: list[dict[str, Any]] = _about("The front matter of each, with its `path`.")
    problems: list[str]


class Relative(PacketNow):
    relation: Literal["follows", "followed_by", "supersedes", "superseded_by", "amends", "amended_by", "challenged_by"]
    title: str


class RuleJson(BaseModel):
    id: str
    message: str
    level: Literal["error", "warning"]
    kind: str = _about("Its key in the rules file, such as `forbid`.")
    pattern: str = _about("That key's value.")
    within: list[str] = _about("Its `in`.")
    matches: int | None = _about("How many places break it today. Null for `together_with`.")
    debt: list[str] = _about("The first 100 of them, as FILE:LINE.")
    unchecked: int = _about("How many files were too large, or could not be read.")


class WaiverJson(BaseModel):
    id: str
    reason: str = _about("Without one, it does not count.")
    file: str
    line: int


class TripwireJson(BaseModel):
    id: str
    action: str
    count: str
    metric: str
    limit: str = _about("Such as `above 12`.")
    value: float | None = _about("Today's count. Null for a metric.")
    fired: bool
    unchecked: int = _about("How many files were too large to count, or could not be read.")


class RulebookJson(BaseModel):
    file: str
    problem: str | None = _maybe("Why it cannot be used.")
    only_for: str | None = _maybe("The chair's option, while the file is its unedited proposal.")
    overruled: bool = _maybe("Another option was accepted, so the file is not read.", False)
    directives: list[str] = []
    rules: list[RuleJson] = []
    waivers: list[WaiverJson] = _maybe("Those in the files that its rules read.", [])
    tripwires: list[TripwireJson] = []


class PacketJson(BaseModel):
    front: dict[str, Any] = _about("The front matter, with its `path`.")
    kind: Literal["packet", "adr"]
    version: str = _about("Changes whenever the file or its rules do, or the evidence of an accepted packet.")
    in_repository: bool = _about("False for the copy in the history.")
    changes: list[str] = _about("In its evidence, since it was recorded.")
    diff: str = _about("Of that evidence, where git has it.")
    revisit_due: bool
    related: list[Relative]
    read_with: list[dict[str, str | None]] = _about("What it amends and what amends it, each with its `markdown`.")
    scope: list[str] = _about("The paths that it governs, once accepted.")
    evidence: list[dict[str, str | None]] = _about("Each `name` and its `lines`. A watched one has a `path`.")
    approvals: int = _about("How many people must accept it.")
    pending: Approvals | None = _about("Until it is accepted: the option and scope that have the most approvals.")
    open_questions: list[str]
    experiments: list[Experiment]
    rulebooks: list[RulebookJson] | None = _maybe("If asked for: its rules files.")
    markdown: str
    record: RecordJson | None = _about("Null if you did not make the run.")
    resumable: bool = _about("Whether that run has no verdict, and this server can ask its chair again.")
    html: dict[str, Any] | None = _maybe("If asked for: its `lead`, its `sections`, the `whole`, and the `speeches`.")


class DecidedJson(BaseModel):
    front: dict[str, Any]
    version: str
    changes: list[str] = _about("In its evidence, since the debate.")
    notices: list[str] = _about("Show these to the person.")
    also_changed: list[str] = _about("Other files that were written, such as a packet that it supersedes.")


class CheckJson(BaseModel):
    ok: bool
    accepted: int
    findings: list[Finding]
    warnings: list[Finding] | None = None


class Paths(BaseModel):
    paths: list[str] = _about("A folder ends in a slash.")
    more: bool = _about("Whether more match than are listed.")


class FileProblems(BaseModel):
    problems: list[Error]


class WantedSeatJson(BaseModel):
    role: str
    wanted: str
    assigned: bool = _about("False where the tier chose the model.")
    seated: str | None = _about("Another model, if the wanted one cannot be reached.")


class SeatingJson(BaseModel):
    mode: str
    held_as: str = _about("The mode; or, for auto, the one that it picks.")
    tier: str
    effort: str | None
    rounds: int
    ceiling_usd: float
    members: list[str]
    assign: dict[str, str] = _about("As it was given, without the roles that do not sit.")
    seats: list[WantedSeatJson]
    warnings: list[str]
    problem: str | None = _about("Why they cannot be seated.")
    no_way_in: bool = _about("No family is set up.")


class Models(BaseModel):
    models: list[dict[str, Any]] = _about("Each has its `name`, `family`, prices, `window` and `provisioned`.")
    modes: list[dict[str, Any]]
    tiers: dict[str, Any]
    families: list[dict[str, Any]]
    prices_dated: str
    backend: str
    ceiling_usd: float = _about("The server's. A request can only lower it.")
    allow_urls: bool
    allow_experiments: bool


class Roles(BaseModel):
    roles: list[dict[str, str]] = _about("Each has its `name`, `origin` and `summary`.")
    default_members: list[str]


class Presets(BaseModel):
    presets: dict[str, dict[str, Any]]


class SavedPreset(BaseModel):
    name: str
    preset: dict[str, Any]


class SettingsJson(BaseModel):
    file: str
    defaults: dict[str, Any]
    changeable: list[str] = _about("The defaults that can be changed from here.")
    disabled: list[str] = _about("Families that never sit.")
    monthly_budget: float | None
    spent_this_month_usd: float
    endpoints: dict[str, Any]
    prices: dict[str, Any]
    aliases: dict[str, str]
    presets: dict[str, dict[str, Any]]
    prompts: list[str] = _about("Your own, which take the place of council's.")
    warnings: list[str]


class Exported(BaseModel):
    text: str = _about("The file, as YAML.")
    masked: list[str] = _about("The files in which something like a key was masked.")


class Imported(BaseModel):
    changes: list[dict[str, Any]] = _about("Each has its `setting`, and its value `before` and `after`.")
    left_out: list[str] = _about("What else differs. Only `council config import` takes that.")
    confirmation: str
    imported: bool
