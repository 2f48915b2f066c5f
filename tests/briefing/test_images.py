"""`--image`, through the real command."""

import os
from base64 import b64encode
from hashlib import sha256

import pytest

MB = 2**20
IMAGES = {
    "png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "jpeg": b"\xff\xd8\xff\xe0\0\x10JFIF\0",
    "gif": b"GIF89a\1\0\1\0",
    "webp": b"RIFF\n\0\0\0WEBPVP8 ",
}
PNG = IMAGES["png"]


def refused(council, *words):
    result = council.debate(*words)
    assert (result.code, council.provider.requests) == (2, []), result.err
    return result.err


def test_each_provider_gets_the_image_in_its_own_form(council, provider):
    council.provision("anthropic", "codex", "moonshot")
    council.env["COUNCIL_OLLAMA_BASE_URL"] = provider.url
    provider.pages["/api/show"] = {"capabilities": ["completion", "vision"], "model_info": {"x.context_length": 131072}}
    council.write("flow.png", PNG)
    result = council.direct("--mode", "panel", "--image", "flow.png", "--assign", "operator=ollama:gemma3")
    assert result.code == 0, result.err
    claude, codex, kimi, ollama = (provider.seen(role=r)[0] for r in ("skeptic", "builder", "strategist", "operator"))
    data = b64encode(PNG).decode()
    assert claude.blocks[0] == {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}
    assert codex.body["images"] == [PNG.hex()]
    assert kimi.blocks[0] == {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}
    assert ollama.body["messages"][-1]["images"] == [data]
    assert result.front["context"] == [{"path": "flow.png", "sha256": sha256(PNG).hexdigest()}]


def test_an_images_type_comes_from_its_bytes_and_not_from_its_name(council, provider):
    for kind, data in IMAGES.items():
        council.write(f"{kind} é.jpg", data)
    council.debate("--mode", "quick", "--image", ", ".join(f"{kind} é.jpg" for kind in IMAGES))
    urls = [block["image_url"]["url"] for block in provider.requests[0].blocks if block["type"] == "image_url"]
    assert urls == [f"data:image/{kind};base64,{b64encode(data).decode()}" for kind, data in IMAGES.items()]


def test_a_seat_that_cannot_see_is_skipped_as_the_plan_and_the_packet_say(council, provider):
    council.write("flow.png", PNG)
    result = council.debate("--image", "flow.png", "--assign", "builder=glm")
    assert result.code == 0
    assert {seen.role for seen in provider.requests} == {"skeptic", "strategist", "operator", "chair"}
    assert all(seen.blocks[0]["type"] == "image_url" for seen in provider.requests)
    for text in (result.err, result.packet):
        assert "builder is skipped: glm-5.4 cannot see images" in text


def test_a_seat_is_skipped_if_its_provider_takes_no_image_of_that_type_or_size(council):
    council.provision("anthropic", "codex", "moonshot", "xai")
    council.write("big.webp", IMAGES["webp"] + b"\0" * 5 * MB)
    result = council.direct("--dry-run", "--image", "big.webp", "--assign", "operator=grok")
    assert "skeptic is skipped: big.webp is over Anthropic's limit" in result.out
    assert "operator is skipped: xAI does not take image/webp" in result.out


def test_too_few_seats_that_can_see_stop_the_run_before_any_call(council):
    council.write("flow.png", PNG)
    complaint = refused(council, "--image", "flow.png", "--members", "skeptic,builder", "--assign", "builder=glm")
    assert "Too few seats can see" in complaint


def test_images_count_in_the_estimate_and_show_in_the_plan(council):
    council.write("flow.png", PNG)
    without, with_one = (council.debate("--dry-run", "--json", *words).json for words in ([], ["--image", "flow.png"]))
    assert with_one["estimate_usd"] > without["estimate_usd"] + 9 * 3000 * 2e-6  # nine calls, at $2 a million or more
    assert [source["name"] for source in with_one["sources"]] == ["flow.png"]


@pytest.mark.parametrize(
    ("flag", "name", "cause"),
    [
        ("--image", "drawing.svg", "drawing.svg is not a PNG, JPEG, GIF or WebP"),
        ("--image", "missing.png", "missing.png does not exist"),
        ("--image", ".", "is a folder"),
        ("--context-files", "flow.png", "Attach it with --image"),
    ],
)
def test_a_file_in_the_wrong_place_is_refused(council, flag, name, cause):
    council.write("drawing.svg", "<svg/>")
    council.write("flow.png", PNG)
    assert cause in refused(council, flag, name)


def test_an_image_may_have_8_mb_and_no_more(council):
    path = council.write("big.png", PNG)
    os.truncate(path, 8 * MB)
    assert council.debate("--dry-run", "--image", "big.png").code == 0
    os.truncate(path, 8 * MB + 1)
    assert "big.png is over the limit of 8 MB" in refused(council, "--image", "big.png")


def test_there_may_be_6_images_and_no_more(council):
    flags = [f"--image={council.write(f'{number}.png', PNG + bytes([number]))}" for number in range(7)]
    assert council.debate("--dry-run", *flags[:6]).code == 0
    assert "With 6.png, there are more than the limit of 6 images" in refused(council, *flags)
