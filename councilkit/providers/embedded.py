"""A model in this process, through `mistralrs`, from a folder or a Hugging Face name."""

import asyncio
import json
import os
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from councilkit.model.seat import Route, Usage
from councilkit.providers.two_steps import Messages, converse, token_cap
from councilkit.providers.wire import Call, Fault, ReplyStream, ending, mapping, whole
from councilkit.support.errors import BadInput
from councilkit.support.files import real, typed_path
from councilkit.support.shutdown import ENGINE
from councilkit.support.threads import in_thread

_WEIGHTS = ["*.json", "*.safetensors", "*.txt", "*.jinja", "*.model"]
# Left free to add white space, a small model can spend its whole cap on it. Allowed none, it opens strings with ", ".
_SPACING = {"whitespace_flexible": False, "key_separator": ": ", "item_separator": ", "}


def _folder(model: str) -> Path | None:
    """The folder that `model` names; None for a Hugging Face name."""
    path = real(typed_path(model, Path.cwd()))
    if (path / "config.json").is_file():
        return path
    if path.exists() or model.startswith((".", "/", "~")) or model.count("/") > 1:
        raise BadInput(f"The local model {model} must be a folder with config.json and safetensors weights.")
    return None


def describe(route: Route, model: str) -> dict[str, Any]:
    """What the model's own files say, when they are on this machine. Nothing is fetched."""
    if folder := _folder(model):
        file: Any = folder / "config.json"
    else:
        from huggingface_hub import try_to_load_from_cache

        try:
            file = try_to_load_from_cache(model, "config.json")
        except ValueError:
            raise BadInput(f"The local model '{model}' is neither a folder nor a Hugging Face name.") from None
        if not isinstance(file, str):
            return {"download": True}
    with suppress(OSError, ValueError):  # loading the model reports this better
        if window := whole(mapping(json.loads(Path(file).read_bytes())).get("max_position_embeddings")):
            return {"window": window}
    return {}


def download(model: str) -> Path:
    """Fetch a model's weights, at the commit that its config came from: a mirror can name one that it lacks."""
    from huggingface_hub import hf_hub_download, snapshot_download

    commit = Path(hf_hub_download(model, "config.json")).parent.name
    return Path(snapshot_download(model, revision=commit, allow_patterns=_WEIGHTS, ignore_patterns=["*/*"]))


@lru_cache(maxsize=2)
def warm_up(model: str) -> Any:
    """Download the weights, with progress on standard error, and load them. No call's deadline runs meanwhile."""
    os.environ.setdefault("RUST_LOG", "error")
    from mistralrs import Runner, Which

    try:
        folder = _folder(model) or download(model)
        # Quantising a large model saves memory. A small one reads prompts twice as fast without it.
        large = sum(file.stat().st_size for file in folder.glob("*.safetensors")) > 2**31
        which: Any = Which.Plain(model_id=str(folder))
        with ENGINE:
            return Runner(which, token_source="none", in_situ_quant="Q4K" if large else None)
    except Exception as error:  # both libraries raise many kinds
        raise BadInput(
            f"The local model {model} could not be loaded: {str(error).strip()[:400]}\n"
            "Name another Hugging Face model, or a folder, in COUNCIL_LOCAL_MODEL."
        ) from None


async def send(call: Call, reply: ReplyStream) -> None:
    await converse(call, reply, partial(_chat, call, reply))


async def _chat(call: Call, reply: ReplyStream, messages: Messages, schema: Mapping[str, Any]) -> None:
    loop, abandoned, request = asyncio.get_running_loop(), threading.Event(), _request(call, messages, schema)
    chunks: asyncio.Queue[Any] = asyncio.Queue()

    def generate() -> None:
        runner = warm_up(call.seat.model.id)
        with ENGINE:
            if abandoned.is_set():  # while it waited for its turn
                return
            for chunk in runner.send_chat_completion_request(request):
                if abandoned.is_set():
                    break
                loop.call_soon_threadsafe(chunks.put_nowait, chunk)

    generating = in_thread(generate)
    generating.add_done_callback(lambda _: chunks.put_nowait(None))
    try:
        while (chunk := await chunks.get()) is not None:
            choice = chunk.choices[0]
            reply.add(choice.delta.content or "")
            if choice.finish_reason in ("stop", "length"):
                reply.stop = ending(choice.finish_reason)
            if chunk.usage:
                reply.usage = Usage(input=chunk.usage.prompt_tokens, output=chunk.usage.completion_tokens)
    finally:
        abandoned.set()
        generating.cancel()
    if error := generating.exception():
        raise Fault("overflow" if "sequence length" in str(error) else "rejected", str(error))


def _request(call: Call, messages: Messages, schema: Mapping[str, Any]) -> Any:
    from mistralrs import ChatCompletionRequest

    grammar = json.dumps({**schema, "x-guidance": _SPACING}) if schema else None
    return ChatCompletionRequest(
        model="default",
        messages=messages,
        max_tokens=token_cap(call, schema),
        enable_thinking=False,  # on a processor it takes minutes a call
        # Greedy decoding, the default here, makes small models loop.
        temperature=0.6 if call.seat.temperature is None else call.seat.temperature,
        top_p=0.9,
        grammar_type="json_schema" if schema else None,
        grammar=grammar,
        stream=True,
    )
