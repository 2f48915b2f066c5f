"""A fault in words: what happened, and what to do next."""

from urllib.parse import urlsplit

from councilkit.model.seat import Seat
from councilkit.providers.wire import Fault
from councilkit.support.messages import Message, advise, say

# A provider's words, and the remedy that they call for whatever the kind of fault.
_BY_WORDS = {
    "anthropic-workspace-id": "set ANTHROPIC_WORKSPACE_ID to the id of a workspace that the key may use",
    "missing scope": "give the token that scope",
    "is not allowed for agent": "add the model to OpenClaw's agents.defaults.modelPolicy.allow, or the agent's list",
    "missing environment variable": "set that variable",
    "requires a newer version of codex": "update Codex",
    "through the proxy in": "check the proxy",
}


def explain(fault: Fault, seat: Seat, words: str, tries: int, *, lowered: bool = False) -> Message:
    """The message for a failed call, with its cause and remedy.

    `words` are the provider's own, already made safe to show. `lowered` says that the ceiling cut the token cap.
    """
    route, who = seat.route, seat.route.label
    check_key = route.transport.no_login or Message("check the key from ", route.key_source or "its settings")
    cause, remedy = {
        "credit": (f"{who} says the account is out of credit or over its limit", "top it up"),
        "allowance": (f"{who} says the subscription's usage limit is reached", "wait for it to reset"),
        "plan": (
            f"The prompt and its reply do not fit the tokens a minute of your {who} plan",
            "move to a larger plan",
        ),
        "certificate": (
            f"The certificate of {urlsplit(route.url).netloc} is not trusted",
            "name the authority that signed it in SSL_CERT_FILE",
        ),
        "usage_field": (f"{who} rejected the request", "check its settings"),
        "auth": (f"{who} rejected the key or login", check_key),
        "model": (f"{who} does not offer this model", route.transport.no_model.format(id=seat.model.id)),
        "busy": (f"{who} is rate limiting this account", "run it again later"),
        "transient": (f"{who} failed", "run it again later"),
        "unreachable": (
            f"{who} could not be reached at {urlsplit(route.url).netloc}",
            "start it" if route.direct else "check the address",
        ),
        "timeout": (f"{who} timed out", say("raise {timeout}")),
        "overflow": ("The prompt is too long for this model", "send less context"),
        "exhausted": (
            "The reply is empty: reasoning used up the token cap",
            say("raise {max_cost}") if lowered else say("lower {effort}"),
        ),
        "refusal": ("The model gave a refusal", "reword the brief"),
        "effort": (f"{who} rejected the request", say("try another {effort}")),
        "rejected": (f"{who} rejected the request", "check its settings"),
    }[fault.kind]
    if fault.kind != "certificate":
        remedy = next((remedy for sign, remedy in _BY_WORDS.items() if sign in fault.words.lower()), remedy)
    if "retention" in words.lower() and seat.model.id == "claude-opus-5-6":
        remedy = "choose claude-opus-5-5, which costs the same and has no retention rule"
    if fault.kind == "rejected" and route.transport.name == "bedrock" and "version" in words.lower():
        remedy = "choose a newer Claude: on Bedrock, Opus 4.6 and earlier do not take the API version that is sent"
    if fault.status == 404 and route.wire_model:
        remedy = "check the agent's id, and that OpenClaw has gateway.http.endpoints.chatCompletions.enabled set"
    if fault.kind == "model" and fault.status == 404 and "model" not in words.lower():
        cause = f"{who} does not offer this model, or the address is wrong"
    if fault.status and 300 <= fault.status < 400:
        cause, remedy = f"{who} sent a redirect, which is never followed", "give its final address"

    facts = [str(fault.status)] if fault.status else []
    facts += [f"{tries} tries"] if tries > 1 else []
    facts += [f"it asks for a wait of {fault.wait:.0f} s"] if fault.wait else []
    details = (f" ({', '.join(facts)})" if facts else "") + (f": {words.rstrip('.')}" if words else "")
    return advise(f"{cause}{details}.", remedy, say("use {assign} {role}=MODEL", role=seat.role))
