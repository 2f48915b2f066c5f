"""What each config file may hold, and messages that name the file, the key and the nearest spelling."""

import re
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from councilkit.model.choices import DEFAULT_MEMBERS, EFFORTS, MAX_MEMBERS, MAX_ROUNDS, TIERS
from councilkit.model.modes import AUTO, MODE_CHOICES
from councilkit.model.seat import ADVISOR, CHAIR
from councilkit.planning.endpoints import checked_url
from councilkit.planning.registry import Registry, built_in
from councilkit.planning.roles import find_roles
from councilkit.repository.settings import LIMITS_OF_A_CLONE
from councilkit.support.errors import BadInput
from councilkit.support.files import read_text
from councilkit.support.settings_files import field_name, keyed, parse
from councilkit.support.text import did_you_mean, listed, role_name
from councilkit.support.values import choose


def _one_of(what: str, valid: tuple[str, ...]) -> AfterValidator:
    def pick(typed: str) -> str:
        try:
            return choose(what, typed, valid)
        except BadInput as error:
            raise ValueError(str(error)) from None

    return AfterValidator(pick)


def _split_at_commas(value: Any) -> Any:
    names = [value] if isinstance(value, str) else value
    return listed(names) if isinstance(names, list) and all(isinstance(name, str) for name in names) else value


def pairs(value: Any) -> Any:
    """Read `chair=opus, skeptic=kimi`, as the flag takes it, into a dict. Any other value is left as it is."""
    if not (isinstance(value, str) and "=" in value):
        return value
    given = [pair.partition("=") for pair in listed([value])]
    if len(assigned := {role.strip(): model for role, _, model in given}) < len(given):
        raise ValueError("a role is given two models.")
    return assigned


Name = Annotated[str, AfterValidator(role_name)]
BY_NAME = BeforeValidator(lambda data: keyed(data, role_name))
BY_MODEL = BeforeValidator(lambda data: keyed(data, lambda key: key.strip().lower()))
Effort = Annotated[str, _one_of("effort", EFFORTS)]
Dollars = Annotated[
    Decimal, Field(ge=0), BeforeValidator(lambda value: value.removeprefix("$") if isinstance(value, str) else value)
]
Limit = Annotated[Dollars, Field(gt=0, lt=10**9)]
Members = Annotated[
    list[Name],
    Field(min_length=1, max_length=MAX_MEMBERS),
    BeforeValidator(_split_at_commas),
]


class ConfigSection(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, data: Any) -> Any:
        """Put the keys in their one spelling, and drop a known key that has nothing after it."""
        if not isinstance(data, dict):
            return data
        keys = keyed(data, field_name)
        return {key: value for key, value in keys.items() if value is not None or key not in cls.model_fields}


class LineupKeys(ConfigSection):
    members: Members | None = None
    assign: Annotated[dict[str, str], BY_NAME, BeforeValidator(pairs)] | None = None
    mode: Annotated[str, _one_of("mode", tuple(MODE_CHOICES))] | None = None
    tier: Annotated[str, _one_of("tier", TIERS)] | None = None
    effort: Effort | None = None

    @model_validator(mode="after")
    def _seats_exist(self) -> "LineupKeys":
        """Check the members and `assign`. A misspelt role would leave its seat on the tier's model, maybe hosted."""
        members = self.members or DEFAULT_MEMBERS
        if len(set(members)) < len(members) or CHAIR in members:
            raise ValueError("members must name each role once, and not the chair.")
        sitting = [*members, CHAIR, ADVISOR, *(find_roles(None) if self._any_role_may_sit() else ())]
        for role in self.assign or ():
            if role not in sitting:
                raise ValueError(f"assign names '{role}', which is not a member. {did_you_mean(role, sitting)}")
        return self

    def _any_role_may_sit(self) -> bool:
        return self.members == [AUTO.name]

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


class Preset(LineupKeys):
    rounds: Annotated[int, Field(ge=1, le=MAX_ROUNDS)] | None = None
    no_chair: bool | None = None
    exact: bool | None = None  # the user's default line-up adds nothing to it


class UserPreset(Preset):
    max_cost: Limit | None = None

    def lineup(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True, exclude={"max_cost"})


class Defaults(LineupKeys):
    language: Annotated[str, Field(max_length=60)] | None = None
    max_cost: Limit | None = None
    adr: bool | None = None
    explore: bool | None = None
    explore_rounds: Annotated[int, Field(ge=1, le=4)] | None = None
    explore_tokens: Annotated[int, Field(ge=1)] | None = None
    experiments: bool | None = None

    def _any_role_may_sit(self) -> bool:
        return True


class Endpoint(ConfigSection):
    url: str
    api: Annotated[str, _one_of("api", ("openai", "anthropic"))] = "openai"
    key_variable: str = ""
    op_item: str = ""
    local: bool = False
    parallel: Annotated[int, Field(ge=1)] | None = None
    token_parameter: Annotated[str, _one_of("parameter", ("max_tokens", "max_completion_tokens"))] = "max_tokens"

    def row(self, name: str, where: str) -> dict[str, Any]:
        """As a row of `families` in registry.yaml."""
        if name in built_in()["families"] | built_in()["spellings"] or not re.fullmatch(r"[a-z][a-z0-9-]*", name):
            raise BadInput(f"{where}: choose a name of letters, digits and hyphens that no built-in family has.")
        if not re.fullmatch(r"[A-Z0-9_]*", self.key_variable):
            raise BadInput(f"{where}.key_variable: give a variable's name, such as WORK_API_KEY, never the key.")
        return {
            "label": name,
            "transport": self.api,
            "url": checked_url(self.url, f"{where}.url"),
            "variable": self.key_variable,
            "item": self.op_item,
            "local": self.local,
            "irreplaceable": True,
            "temperature": 2 if self.api == "openai" else None,
            "parallel": self.parallel,
            "quirks": {"token_parameter": self.token_parameter},
        }


class ModelFacts(ConfigSection):
    input: Dollars | None = None
    output: Dollars | None = None
    cached: Dollars | None = None
    window: Annotated[int, Field(ge=1)] | None = None
    max_output: Annotated[int, Field(ge=1)] | None = None
    vision: bool | None = None
    efforts: list[Effort] | None = None
    maker: Name | None = None

    @model_validator(mode="after")
    def _whole_price(self) -> "ModelFacts":
        if (self.input is None) != (self.output is None) or (self.cached is not None and self.input is None):
            raise ValueError("a price needs both input and output, in dollars per million tokens.")
        return self

    def row(self) -> dict[str, Any]:
        """As a row of `models` in registry.yaml."""
        row = self.model_dump(exclude_none=True)
        price = [row.pop(rate) for rate in ("input", "output", "cached") if rate in row]
        return row | {"price": price} if price else row


class UserConfig(ConfigSection):
    defaults: Defaults = Field(default_factory=Defaults)
    disabled: Annotated[list[Name], BeforeValidator(_split_at_commas)] = []
    monthly_budget: Dollars | None = None
    endpoints: Annotated[dict[str, Endpoint], BY_NAME] = {}
    prices: dict[str, ModelFacts] = {}
    aliases: Annotated[dict[str, str], BY_MODEL] = {}
    presets: Annotated[dict[str, UserPreset], BY_NAME] = {}

    def registry(self, file: Path) -> Registry:
        """Our registry with what this config adds. Every model and family that the config names must be in it."""
        endpoints = {name: endpoint.row(name, f"{file}: endpoints.{name}") for name, endpoint in self.endpoints.items()}
        registry = Registry(endpoints, self.aliases)

        def full_name(key: str, typed: str) -> str:
            try:
                return registry.find(typed).full_name
            except BadInput as error:
                raise BadInput(f"{file}: {key}: {error}") from None

        try:
            priced = keyed(self.prices, lambda name: full_name(f"prices.{name}", name))
        except ValueError as error:
            raise BadInput(f"{file}: prices: {error}") from None
        for name, facts in priced.items():
            registry.correct(name, facts.row())
        presets = {f"presets.{name}.assign": preset.assign for name, preset in self.presets.items()}
        for key, models in {"aliases": self.aliases, **presets, "defaults.assign": self.defaults.assign}.items():
            for name, model in (models or {}).items():
                full_name(f"{key}.{name}", model)
        registry.disabled = frozenset(map(registry.family_name, self.disabled))
        if unknown := sorted(registry.disabled - registry.families.keys()):
            hint = did_you_mean(unknown[0], registry.families)
            raise BadInput(f"{file}: disabled: unknown family '{unknown[0]}'. {hint}")
        return registry


class RepositoryPresets(ConfigSection):
    presets: Annotated[dict[str, Preset], BY_NAME] = {}


Schema = TypeVar("Schema", bound=ConfigSection)


def load(schema: type[Schema], file: Path, text: str | None = None) -> Schema:
    """Read and check a file. `text` is what the file would hold, where that is not written yet."""
    return check(schema, parse(read_text(file) if text is None else text, file), file)


def check(schema: type[Schema], data: Any, file: Path) -> Schema:
    try:
        return schema.model_validate(data)
    except ValidationError as invalid:
        errors = invalid.errors(include_input=False)
    # A misspelt key also makes its right spelling "missing"; the misspelling is the cause.
    error = next((error for error in errors if error["type"] == "extra_forbidden"), errors[0])
    place = [str(part) for part in error["loc"]]
    if error["type"] == "extra_forbidden":
        section: Any = schema if len(place) == 1 else schema.model_fields[place[0]].annotation
        section = get_args(section)[1] if len(place) > 2 else section
        problem = f"unknown key. {did_you_mean(place[-1], section.model_fields)}"
        if section is UserConfig and place[0] in Defaults.model_fields:
            problem = "this key belongs under `defaults:`."
        if section is Defaults and place[-1] in UserConfig.model_fields:
            problem = "this key belongs beside `defaults:`, not under it."
        if schema is RepositoryPresets:
            problem += f" {LIMITS_OF_A_CLONE}"
    elif error["type"] in ("model_type", "dict_type"):
        problem = "expected keys with values, one `key: value` a line."
    else:
        problem = error["msg"].removeprefix("Value error, ")
    from_request = schema in (Defaults, Preset)  # the others are whole files, whose faults are no field's
    field = place[0] if from_request and place and place[0] in schema.model_fields else None
    raise BadInput(": ".join(filter(None, [str(file), ".".join(place), problem])), field=field)
