"""The ways to reach a model, and what each can do. Each row names its file in `providers/`."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, kw_only=True)
class Transport:
    name: str
    module: str
    needs_key: bool = True  # false where a login, or nothing, stands in for one
    cappable: bool = True  # the token cap bounds the bill
    blind: bool = True  # false where it can be let into the repository
    sees_images: bool = True
    by_relay: bool = False  # whoever runs council answers; there is no module
    extra: str = ""  # it runs in this process, with the packages of this extra
    packages: str = ""  # the extra that its client needs
    behind_gateway: bool = True  # a gateway can serve its models
    lists_models: bool = False  # a local server of this kind says what it offers
    enforces_schema: bool = False
    sends_temperature: bool = False
    most_words: int | None = None  # for a reply, where each word takes long
    keeps_alive: bool = False  # it sends something while it works, so a long silence means that it is dead
    marks_cache: bool = False  # the brief is cached only if we mark it
    cache_write_factor: str = "1"
    most_characters: int | None = None
    url_ends_in_version: bool = False  # the base address includes /v1
    url_variable: str = ""  # the vendor's own variable for its address
    picks_host: bool = False  # its login decides the host
    lists_resold: bool = False  # it takes the maker's effort levels for the models that it resells
    token_parameter: str = "max_tokens"
    nested_effort: bool = False  # `reasoning: {effort}`, not `reasoning_effort`
    stream_usage: bool = True  # it knows `stream_options`
    sticky: bool = False  # it keeps the calls that share a `session_id` on one provider
    no_login: str = ""  # the remedy
    no_model: str = "it may be retired: see `council models`"  # the remedy; {id} is the model's


_CLOUD = Transport(
    name="",
    module="anthropic_sdk",
    behind_gateway=False,
    marks_cache=True,
    cache_write_factor="1.25",
    lists_resold=True,
)
_ROWS = (
    Transport(name="anthropic", module="anthropic_sdk", keeps_alive=True, marks_cache=True, cache_write_factor="1.25"),
    replace(
        _CLOUD,
        name="bedrock",
        packages="bedrock",
        no_login="check the key or the AWS sign-in, and that it may invoke this model",
        no_model="check that the account has access to {id} in this region",
    ),
    replace(
        _CLOUD,
        name="vertex",
        packages="vertex",
        url_ends_in_version=True,
        no_login="run `gcloud auth application-default login`, and check the project's roles",
        no_model="enable {id} in the project's Model Garden, and check the region",
    ),
    replace(_CLOUD, name="foundry", no_model="deploy it in the resource under the name {id}"),
    Transport(
        name="openai",
        module="openai_compatible",
        lists_models=True,
        keeps_alive=True,
        url_ends_in_version=True,
        sends_temperature=True,
    ),
    Transport(
        name="ollama",
        module="ollama",
        lists_models=True,
        enforces_schema=True,
        sends_temperature=True,
        url_variable="OLLAMA_HOST",
        no_model="run `ollama pull {id}`",
    ),
    Transport(
        name="embedded",
        module="embedded",
        needs_key=False,
        sees_images=False,
        extra="local",
        behind_gateway=False,
        enforces_schema=True,
        sends_temperature=True,
        most_words=90,
    ),
    Transport(
        name="codex",
        module="codex",
        needs_key=False,
        cappable=False,
        blind=False,
        most_characters=1_048_576,
        picks_host=True,
        no_login="run `codex login`",
    ),
    Transport(
        name="claude-cli",
        module="claude_cli",
        needs_key=False,
        cappable=False,
        blind=False,
        behind_gateway=False,
        cache_write_factor="1.25",
        url_variable="ANTHROPIC_BASE_URL",
        lists_resold=True,
        no_login="run `claude auth login`",
    ),
    Transport(
        name="copilot",
        module="copilot_sdk",
        packages="copilot",
        needs_key=False,
        cappable=False,
        behind_gateway=False,
        lists_resold=True,
        no_login="check the token: a fine-grained one needs the Copilot Requests permission",
        no_model="check that your plan and your organisation allow {id}",
    ),
    Transport(name="relay", module="", needs_key=False, behind_gateway=False, by_relay=True),
)
TRANSPORTS = {transport.name: transport for transport in _ROWS}
