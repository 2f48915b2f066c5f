"""`council -h`, and the flags that choose what is printed."""

import re
import shlex

from councilkit.surfaces.terminal import flags


def test_the_short_help_fits_a_screen_and_names_every_command(council):
    result = council("-h")
    lines = result.out.splitlines()
    assert result.code == 0 and len(lines) <= 45 and max(map(len, lines)) <= 80
    named = {name for line in lines if (row := re.match(r"  ([a-z, ]+?)  ", line)) for name in row[1].split(", ")}
    assert named == set(flags.COMMANDS)


def test_the_short_help_shows_only_what_the_command_takes(council):
    short = council("-h").out
    assert set(re.findall(r"(?m)^  (--[a-z-]+)", short)) < set(re.findall(r"--[a-z-]+", council("--help").out))
    examples = [shlex.split(line)[1:] for line in short.splitlines() if line.startswith("  council ")]
    assert [flags.parse(words).command for words in examples] == ["ask", None, "check"]


def test_json_with_stdout_holds_the_packet_and_writes_none(council):
    record = council.debate("--json", "--stdout").json
    assert (record["decision"], record["packet"], list(council.cwd.iterdir())) == ("Postgres", None, [])
    assert record["markdown"].startswith("---\nformat: 1\n")
