"""Claude on Bedrock, Vertex and Foundry, through the `anthropic` SDK's client for each."""

from typing import Any

import anthropic

from councilkit.model.seat import Route
from councilkit.providers.anthropic_sdk import connection, exchange
from councilkit.providers.wire import Call, Fault, ReplyStream

_SIGN_IN_ERRORS = ("botocore.exceptions", "google.auth.exceptions")


def _client(route: Route) -> Any:
    place, options = dict(route.place), connection(route)
    if route.transport.name == "vertex":
        return anthropic.AsyncAnthropicVertex(region=place["region"], project_id=place["project"], **options)
    if route.transport.name == "foundry":
        return anthropic.AsyncAnthropicFoundry(api_key=route.key, **options)
    client = anthropic.AsyncAnthropicBedrock(aws_region=place["region"], **options)
    client.api_key = route.key or None  # given none, it takes even an empty variable over AWS's credentials
    return client


async def send(call: Call, reply: ReplyStream) -> None:
    try:
        await exchange(_client(call.seat.route), call, reply)
    except Exception as error:
        if type(error).__module__ in _SIGN_IN_ERRORS and not reply.accepted:
            passing = type(error).__name__ == "TransportError"
            raise Fault("transient" if passing else "auth", str(error.args[0] if error.args else error)) from None
        raise
