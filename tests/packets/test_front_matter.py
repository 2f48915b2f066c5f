"""Front matter as people, formatters and merges leave it; and its reader, writer and editor on hostile text."""

import re
import subprocess

import pytest
import yaml
from harness import front_matter
from hypothesis import example, given
from hypothesis import strategies as st
from sample import EVIDENCE, QUEUE, RANGED, day, edit, findings, front, packet_text, plant

from councilkit.packets import frontmatter
from councilkit.support.errors import BadInput


def rewritten(text, **style):
    body = text.split("\n---\n", 1)[1]
    return f"---\n{yaml.safe_dump(front_matter(text), **style)}---\n{body}"


def braces_over_lines(text):
    """As Prettier breaks a long item."""
    return re.sub(r"(?m)^- \{(.*)\}$", r"  - {\n      \1,\n    }", text)


AS_PEOPLE_LEAVE_IT = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "blank line first": lambda text: "\n" + text.replace("---\n", "--- \n", 2),
    "capitals": lambda text: text.replace("status: accepted", "Status: Accepted").replace("{path:", "{Path:"),
    "quoted": lambda text: re.sub(r"(?m)^(date|revisit|status): (.*)", r'\1: "\2"', text),
    "quoted numbers": lambda text: re.sub(r"(format|calls|cost_usd|size): ([\d.]+)", r'\1: "\2"', text),
    "tabs and comments": lambda text: text.replace("status: accepted", "# Ours\nstatus:\taccepted\t# for now"),
    "sorted block style": lambda text: rewritten(text),
    "narrow block style": lambda text: rewritten(text, width=20, indent=4, sort_keys=False),
    "braces over lines": braces_over_lines,
}


@pytest.mark.slow_after_first
@pytest.mark.parametrize("form", AS_PEOPLE_LEAVE_IT)
def test_a_packet_reads_and_updates_the_same_however_it_was_saved(council, form):
    values = {"status": "accepted", "ticket": "{id: OPS-12}", "notes": "\n- {by: Finance, note: First}"}
    clean = plant(council, "clean.md", **values)
    council.write("saved.md", AS_PEOPLE_LEAVE_IT[form](clean.read_text()))
    edit(council.cwd / EVIDENCE, "drops", "keeps")
    edit(council.cwd / RANGED, "connect\n", "")

    assert findings(council) == [("changed", EVIDENCE), ("quote", EVIDENCE)] * 2
    ours, theirs = (council("accept", slug, "--note", "Again", "--json").json for slug in ("clean", "saved"))
    assert ours | {"path": "saved.md"} == theirs
    assert (theirs["ticket"], len(theirs["notes"]), theirs["revisit"]) == ({"id": "OPS-12"}, 2, str(day(90)))
    assert findings(council) == []


def test_other_markdown_in_the_folder_is_passed_over(council):
    plant(council)
    others = {
        "README.md": f"# Our packets\n\nThey look like this:\n\n```\n{packet_text()}```\n",
        "guide.md": f"---\ntitle: Guide\n---\n```\n{packet_text()}```\n",
        "talk.md": "---\nformat: 16:9\nstatus: draft\ntopic: Queues\n---\n# Slides\n",
        "bad.md": "---\ntitle: [\n---\n",
        "empty.md": "",
        "latin.md": b"caf\xe9\n",
        "folder.md/notes.txt": "",
    }
    for name, content in others.items():
        council.write(f"council-packets/{name}", content)

    listing = council("list", "--json")

    assert ([row["path"] for row in listing.json], listing.err) == ([QUEUE], "")
    assert findings(council) == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("topic: Move", "topic: Why: Move", ":6: broken front matter"),
        ("topic: Move", 'topic: "Move', ":6: broken front matter"),
        ("topic: Move", "topic: \x07Move", ":6: broken front matter: it holds a control character"),
        ("mode: debate", "mode:\xa0debate", ":7: broken front matter: a no-break space"),
        ("mode: debate", "Status: rejected", ":7: broken front matter: 'status' is set twice"),
        ("mode: debate", "mode: &a [*a, *a]", ":7: broken front matter: aliases"),
        ("mode: debate", "mode: " + "[" * 50 + "]" * 50, ":7: broken front matter: aliases and deep nesting"),
        ("status: proposed", "status: acepted", ":3: unknown status 'acepted'. Did you mean accepted?"),
        (f"date: {day(-10)}", "date: 01/02/2027", ":4: write date as year-month-day"),
        ("format: 1\n", "", ":1: the front matter needs `format: 1`"),
        ("format: 1", "format: 2", ":2: format 2 is from a newer council"),
        ("---\nformat", "format", ":1: the front matter must stand between"),
        ("---\nformat", "<!-- Ours -->\n---\nformat", ":1: the front matter must stand between"),
        ("\n---\n# Move", "\n# Move", ":1: the front matter must stand between"),
    ],
)
def test_a_broken_packet_is_named_with_its_line_and_never_rewritten(council, old, new, message):
    plant(council, "good.md", status="accepted")
    path = plant(council)
    edit(path, old, new)
    before = path.read_bytes()

    checked, refused = council("check", "--json"), council("accept", "queue")

    (finding,) = checked.json["findings"]
    assert (checked.code, checked.json["accepted"], finding["packet"]) == (1, 1, QUEUE)
    assert finding["message"].startswith(QUEUE + message)
    assert refused.code == 2 and QUEUE + message in refused.err
    assert path.read_bytes() == before


def test_a_real_merge_conflict_is_named_and_the_other_packets_are_listed(council):
    plant(council)
    plant(council, "good.md")
    council.commit()
    council.git("switch", "-qc", "theirs")
    council("reject", "queue")
    council.commit()
    council.git("switch", "-q", "main")
    council("accept", "queue")
    council.commit()
    with pytest.raises(subprocess.CalledProcessError):
        council.git("merge", "theirs")

    listing = council("list", "--json")

    assert [row["path"] for row in listing.json] == ["good.md"]
    assert listing.err == f"council: {QUEUE}:3: a merge conflict is not resolved.\n"
    assert council("check").out == f"{QUEUE}:3: a merge conflict is not resolved.\n"


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_packet_that_is_not_utf8_is_named(council, encoding):
    council.write(QUEUE, packet_text().encode(encoding))

    (finding,) = council("check", "--json").json["findings"]

    assert finding["packet"] == QUEUE and "UTF-8" in finding["message"]


def test_front_matter_in_one_pair_of_braces_is_read_but_not_rewritten(council):
    path = plant(council)
    path.write_text('---\n{\n  "format": 1,\n  "status": "proposed",\n  "decision": "Redis"\n}\n---\n# Queue\n')

    assert "each key must begin a line" in council("accept", "queue").err
    assert front(path)["status"] == "proposed"


PIECES = [
    *" \t\n\r:#,-?[]{}'\"\\<>|&*!%@`=~.",
    *"a1é数😀\0\x1b\x85\xa0\u2028\ufeff",
    ": ",
    " #",
    "](",
    "\\x3C",
    "\n---\n",
]
WORDS = ["null", "No", "true", "1e5", "1.5", "010", "0x1F", "1_000", "12:30", "2027-03-25", "-0", "<<", "---", "..."]
texts = st.lists(st.sampled_from(PIECES + WORDS), max_size=6).map("".join) | st.text(max_size=20)
money = st.integers(0, 10**9).map(lambda millionths: millionths / 10**6)
scalars = texts | st.none() | st.booleans() | st.integers(-(10**9), 10**9) | money
keys = st.sampled_from(["status", "topic", "notes", "context", "path", "sha256", "cost_usd"])
items = st.dictionaries(keys, scalars, min_size=1, max_size=3)
values = scalars | items | st.lists(scalars | items, max_size=3)
fronts = st.dictionaries(keys, values, min_size=1, max_size=4)


def block_of(source):
    return frontmatter.split(f"---\n{source}---\n", "p.md")[0]


@given(fronts)
def test_what_is_written_is_read_back_by_us_and_by_yaml(data):
    source = frontmatter.dump(data)

    assert frontmatter.parse(block_of(source), "p.md") == data
    assert frontmatter.parse(block_of(source), "p.md") == data
    assert yaml.safe_load(source) == data
    assert "<" not in source and "](" not in source


@given(st.lists(st.sampled_from([*PIECES, "\n", "\n- ", "a: ", "\n  "]), max_size=12).map("".join))
def test_any_text_is_read_or_refused_with_a_line(source):
    try:
        assert isinstance(frontmatter.parse(block_of(f"{source}\n"), "p.md"), dict)
    except BadInput as error:
        assert re.match(r"p\.md:\d+: ", str(error))


@given(
    fronts, keys, values, st.sampled_from(["set", "remove", "append"]), st.booleans(), st.sampled_from(["\n", "\r\n"])
)
@example({"status": None}, "status", "\xa0", "set", False, "\n")
def test_an_edit_changes_only_its_own_lines(data, key, value, action, block_style, newline):
    def entry(name):
        one = {name: data[name]}
        lines = yaml.safe_dump(one, width=20) if block_style else frontmatter.dump(one)
        return lines.replace("\n", newline)

    parts = [f"\ufeff---{newline}format: 1  # é😀{newline}"]
    for name in data:
        parts += [entry(name), f"# after {name}{newline}"]
    parts.append(f"---{newline}# Title{newline}status: text{newline}")
    editor, expected = frontmatter.Editor("".join(parts), "p.md"), {"format": 1, **data}
    earlier = frontmatter.as_list(data.get(key))

    if action == "remove":
        editor.remove(key)
        expected.pop(key, None)
    elif action == "append":
        editor.append(key, {"note": str(value)})
        expected[key] = [*earlier, {"note": str(value)}]
    else:
        editor.set(key, value)
        expected[key] = value

    block, _ = frontmatter.split(editor.text, "p.md")
    assert yaml.safe_load(block[2]) == frontmatter.parse(block, "p.md") == expected
    assert editor.text.count("\n") == editor.text.count(newline)
    if key in data:
        at = 1 + 2 * list(data).index(key)
        assert editor.text.startswith("".join(parts[:at])) and editor.text.endswith("".join(parts[at + 1 :]))
    else:
        added = frontmatter.dump({key: expected[key]}).replace("\n", newline) if key in expected else ""
        assert editor.text.replace(newline + added, newline, 1) == "".join(parts)
