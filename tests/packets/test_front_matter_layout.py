"""Front matter is read in pull requests, and must read back as it was written."""

import random

import pytest
import yaml

from councilkit.packets import frontmatter
from councilkit.packets.packet import parse_packet
from councilkit.support.errors import BadInput

WORDS = [" ", "  ", "\n", "\n\n", "\t", "\\", "\\ ", '"', "'", "#", ": ", "- ", "---", "<b>", "](", "é", "队列" * 40]
WORDS += ["\r", "\u2028", "\x85", "\xa0", "😀", "null", "1.0", "x" * 130, *["some words "] * 20]


def read(text):
    return frontmatter.parse(frontmatter.split(f"---\n{text}---\n", "x")[0], "x")


@pytest.mark.slow
def test_any_value_reads_back_the_same_and_no_line_is_long():
    rng = random.Random(1)

    def text():
        return "".join(rng.choices(WORDS, k=rng.choice([0, 1, 3, 30])))

    for _ in range(150):
        rows = [{"path": text(), "by": [text(), text()], "size": 3} for _ in range(2)]
        data = {"a": text(), "b": [text(), None], "c": rows, "d": {"e": text(), "f": rows, "g": {"Name": [[text()]]}}}
        written = frontmatter.dump(data)
        assert read(written) == data == yaml.safe_load(written)
        assert max(map(len, written.split("\n"))) < 200
        assert "<" not in written and "](" not in written


def test_a_packet_has_an_item_a_line_and_names_its_run(council):
    result = council.debate("--option", "Postgres", "--option", "Redis", "--goal", "Fewer pages at night. " * 30)
    lines = result.packet.split("\n---\n")[0].split("\n")
    assert "- Redis" in lines and sum(line.startswith("- {role: ") for line in lines) == 4
    assert max(map(len, lines)) <= 150
    assert result.front["run"] in council("history").out


def test_hand_edited_shapes_are_read_and_unknown_keys_are_kept():
    text = (
        "format: 1\nStatus: Accepted\nticket: OPS-7\noptions: 16\nscope: a/*.{ts,tsx}, b\ncontext: [x.md, {Path: y}]\n"
    )
    text += (
        "calls: '9'\nfollows: run 2026-ab\nadr: .\\docs\\1.md\ncriteria: {weights: {Total Cost: 2}}\nseats: nobody\n"
    )
    front = parse_packet(f"---\n{text}---\n", "x").front
    assert (front.status, front.options, front.scope) == ("accepted", ["16"], ["a/*.{ts,tsx}", "b"])
    assert [(row.path, row.recorded) for row in front.context] == [("x.md", False), ("y", False)]
    assert (front.calls, front.follows, front.follows_run, front.adr) == (9, None, "2026-ab", "docs/1.md")
    assert (front.weights, front.seats, front.raw["ticket"]) == ({"Total Cost": 2}, [], "OPS-7")


def test_old_mac_line_ends_are_named():
    with pytest.raises(BadInput, match="CR alone"):
        parse_packet("---\rformat: 1\rstatus: accepted\r---\r", "x")
