"""Addresses: where a family or the gateway is reached."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from councilkit.model.choices import BACKENDS
from councilkit.model.seat import Model, Route
from councilkit.model.transports import TRANSPORTS
from councilkit.planning.clouds import usual_url
from councilkit.planning.registry import Family
from councilkit.support.errors import BadInput
from councilkit.support.messages import say
from councilkit.support.values import choose


def checked_url(typed: str, where: str) -> str:
    url = typed.strip().rstrip("/")
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        usable = False
    if not usable or " " in url:
        raise BadInput(f"{where} must be an address that starts with http:// or https://.")
    if parts.username or parts.password or parts.query or parts.fragment:
        raise BadInput(f"{where} must not hold a password or a query: addresses are shown in the plan.")
    return url


def checked_key(key: str, where: str) -> str:
    key = key.strip()
    if not re.fullmatch(r"[!-~]*", key):
        raise BadInput(f"The key from {where} holds a space, a line break or a character that no key has.")
    if key.startswith("op://"):
        raise BadInput(f"The key from {where} is a 1Password reference. Those go in COUNCIL_<FAMILY>_OP_REF.")
    if re.fullmatch(r"\$\{[\w:]+\}|\$[A-Z][A-Z_]+|%[A-Z_]+%", key):
        raise BadInput(f"The key from {where} is the name of a variable that nothing expanded. Give the key itself.")
    if re.fullmatch(r"""(["']).*\1|[A-Z_]+_(?:KEY|TOKEN|BEDROCK)=.+""", key):
        raise BadInput(f"The key from {where} has quotes around it, or a variable's name before it. Give it bare.")
    return key


def moved_by(family: Family, key_from_variable: bool) -> str | None:
    """The variable that gives the family another address."""
    names = [family.setting("BASE_URL")]
    # The variable belongs with the one beside it. It must not redirect a key that came from a vault.
    names += [family.url_variable if key_from_variable else "", family.transport.url_variable]
    return next((name for name in names if os.environ.get(name, "").strip()), None)


def _ollama_host(typed: str) -> str:
    """OLLAMA_HOST as an address. It may be `0.0.0.0`, `:11434`, or a name with no scheme or port."""
    typed = typed.strip().strip("\"'")
    scheme, _, rest = typed.rpartition("://")
    address, slash, path = rest.partition("/")
    if address.count(":") > 1 and "[" not in address:
        address = f"[{address}]"
    address = re.sub(r"^(?:0\.0\.0\.0|\[::\]|)(?=:|$)", "127.0.0.1", address)
    if not scheme and not re.search(r":[^\]]*$", address):
        address += ":11434"
    return f"{scheme or 'http'}://{address}{slash}{path}"


def base_url(family: Family, key_from_variable: bool) -> str:
    """The address that the transport adds its own path to."""
    url = usual_url(family)
    if moved := moved_by(family, key_from_variable):
        url = checked_url(_ollama_host(os.environ[moved]) if moved == "OLLAMA_HOST" else os.environ[moved], moved)
    if not family.transport.url_ends_in_version:
        return re.sub(r"/v1(/messages|/chat/completions)?$", "", url)
    url = url.removesuffix("/chat/completions")
    return f"{url}/v1" if family.local and not urlsplit(url).path else url


@dataclass
class Gateway:
    url: str
    token: str = field(repr=False)
    token_source: str
    agent: str

    def route(self, model: Model, family: Family) -> Route:
        if not family.transport.behind_gateway:
            how = "is reached through its own cloud" if family.place else "runs on this machine"
            raise BadInput(f"{model.full_name} {how}, so it cannot sit behind a gateway.")
        headers: tuple[tuple[str, str], ...] = ()
        if self.agent:  # OpenClaw: `model` names the agent, and a header the model
            provider = "" if family.name == "gateway" else f"{family.gateway_name or family.name}/"
            headers = (("x-openclaw-agent-id", self.agent), ("x-openclaw-model", provider + model.id))
        return Route(
            label="The gateway",
            transport=TRANSPORTS["openai"],
            url=self.url,
            key=self.token,
            key_source=self.token_source,
            wire_model=f"openclaw/{self.agent}" if self.agent else "",
            headers=headers,
        )


@dataclass(kw_only=True)
class GatewayChoice:
    backend: str | None
    gateway_url: str | None
    gateway_token: str | None = field(repr=False)
    gateway_agent: str | None


def find_gateway(choice: GatewayChoice) -> Gateway | None:
    named = choice.gateway_url or choice.gateway_token or choice.gateway_agent
    backend = choose("backend", choice.backend or ("gateway" if named else "api"), BACKENDS, "backend")
    if backend == "api":
        if named:
            raise BadInput(say("A gateway's settings have no effect with {backend} api."), "drop one or the other")
        return None
    typed = choice.gateway_url or os.environ.get("COUNCIL_GATEWAY_URL", "")
    if not typed:
        raise BadInput(say("{backend} gateway needs {gateway_url} or COUNCIL_GATEWAY_URL."))
    url = checked_url(typed, "The gateway URL").removesuffix("/chat/completions").removesuffix("/v1")
    token = checked_key(choice.gateway_token or os.environ.get("COUNCIL_GATEWAY_TOKEN", ""), "the gateway token")
    agent = (choice.gateway_agent or os.environ.get("COUNCIL_GATEWAY_AGENT", "")).strip()
    if not re.fullmatch(r"[\w.-]*", agent, re.ASCII):
        raise BadInput("The gateway agent's id may hold only letters, digits, dots, hyphens and underscores.")
    source = say("{gateway_token} or COUNCIL_GATEWAY_TOKEN") if choice.gateway_token else "COUNCIL_GATEWAY_TOKEN"
    return Gateway(f"{url}/v1", token, source, agent)
