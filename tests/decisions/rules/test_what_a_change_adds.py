"""Rules report what a change adds. What was there, or only moved, is debt."""

import pytest

from councilkit.decisions.rules.breaches import Versions, added_by_change, added_waivers, present
from councilkit.decisions.rules.matching import Content
from councilkit.decisions.rules.reading import read_rulebook
from councilkit.decisions.rules.rulebook import MAX_FILE_BYTES, InForce
from councilkit.decisions.rules.waivers import decision_names, read_waivers

REDIS = r"forbid: '^\s*import redis\b', in: ['!src/cache/**']"
SQL = "forbid_code: 'cursor.execute($$$)', language: python, examples: {bad: cursor.execute(a)}"
TIMEOUT = "require: timeout="
DAEMONS = "forbid_files: deploy/redis*"
MIGRATE = "together_with: migrations/**"
BAD = "import redis\n"


def standing(fields):
    return [InForce("adr/1.md", ["src/**"], read_rulebook(f"rules:\n- {{id: r, message: m, {fields}}}".encode()))]


def versions(before, after, renamed=None):
    def content(files, path):
        data = files.get(path)
        return None if data is None else Content(path, data if isinstance(data, bytes) else data.encode())

    renamed = renamed or {}
    paths = sorted({*before, *after} - set(renamed.values()))
    return [Versions(content(before, path), content(after, renamed.get(path, path))) for path in paths]


def added(fields, before, after, renamed=None):
    return [f"{one.file}:{one.line}" for one in added_by_change(standing(fields), versions(before, after, renamed))]


@pytest.mark.parametrize(
    ("fields", "before", "after", "expected"),
    [
        (REDIS, {}, {"src/a": "\n\n" + BAD, "src/cache/a": BAD, "lib/a": BAD}, ["src/a:3"]),
        (REDIS, {"src/a": BAD}, {"src/a": "x\n    " + BAD}, []),
        (REDIS, {"src/a": BAD, "src/b": "x\n"}, {"src/a": "", "src/b": "x\n" + BAD}, []),
        (REDIS, {"src/b": BAD}, {"src/a": BAD, "src/b": BAD + "x\n"}, ["src/a:1"]),
        (REDIS, {"src/a": "x\n" + BAD + "y\n"}, {"src/a": BAD + "x\n" + BAD + "y\n"}, ["src/a:1"]),
        (REDIS, {"src/cache/a": BAD}, {"src/a": BAD}, ["src/a:1"]),
        (REDIS, {"src/a": BAD}, {"src/a": "import redis.cluster\n"}, ["src/a:1"]),
        (REDIS, {"src/a": BAD}, {"src/a": "import redis\r\n"}, []),
        (REDIS, {}, {"src/a": ("é\r\n" + BAD).encode("utf-16"), "src/b": "\ufeff" + BAD}, ["src/a:2", "src/b:1"]),
        (REDIS, {}, {"src/a": b"\0\n" + BAD.encode(), "src/b": b"\x89\xff\xfa\0\n" + BAD.encode()}, ["src/a:2"]),
        (REDIS, {}, {"src/a": "\f\u2028x\nimport redis", "src/a.rules.yaml": BAD}, ["src/a:2"]),
        (REDIS, {}, {"src/a": "# council: allow r -- a cache\n" + BAD + BAD}, ["src/a:3"]),
        (REDIS, {}, {"src/a": "import redis  # council: allow r -- a cache\n"}, []),
        (REDIS, {}, {"src/a": "import redis  # council: allow r --\n"}, ["src/a:1"]),
        (REDIS, {}, {"src/a": "import redis  # council: allow r2 -- another\n"}, ["src/a:1"]),
        (REDIS, {"src/a": "# council: allow r -- a cache\n" + BAD}, {"src/a": BAD}, ["src/a:1"]),
        (r"forbid: '^\s*$'", {}, {"src/a": "a\n\nb\n"}, ["src/a:2"]),
        (r"forbid: '(a+)+$'", {}, {"src/a": "a" * 50_000 + "!"}, []),
        (SQL, {}, {"src/a.py": "# cursor.execute(a)\n'cursor.execute(a)'\ncursor.execute(\n a)"}, ["src/a.py:3"]),
        (SQL, {}, {"src/a.md": "cursor.execute(a)", "src/b": "#!/bin/python3\ncursor.execute(a)"}, ["src/b:2"]),
        (SQL, {"src/a.py": "cursor.execute('a', b)"}, {"src/a.py": 'cursor.execute(\n  "a",\n  b,\n)'}, []),
        (SQL, {"src/a.py": "cursor.execute(\n  a)"}, {"src/a.py": "cursor.execute(\n  b)"}, []),
        (
            TIMEOUT,
            {"src/a": "x", "src/b": "timeout=1"},
            {"src/a": "y", "src/b": "", "src/c": "z"},
            ["src/b:1", "src/c:1"],
        ),
        (TIMEOUT, {"src/a": "x"}, {"src/b": "x"}, []),
        (TIMEOUT, {"src/a": "x"}, {"src/b": "another file"}, ["src/b:1"]),
        (TIMEOUT, {}, {"src/a": "x\n\n# council: allow r -- it never waits"}, []),
        (DAEMONS, {"deploy/redis.a": "x"}, {"deploy/redis.a": "y", "deploy/redis.b": ""}, ["deploy/redis.b:1"]),
        (DAEMONS, {"deploy/redis.a": "x"}, {}, []),
        (MIGRATE, {"src/a": "x"}, {"src/a": "y"}, ["src/a:1"]),
        (MIGRATE, {"src/a": "x"}, {}, ["src/a:1"]),
        (MIGRATE, {"src/a": "x"}, {"src/b": "x"}, []),
        (MIGRATE, {"src/a": "x"}, {"src/a": "y", "migrations/1": ""}, []),
        (MIGRATE, {"src/a": "x"}, {"src/a": "y # council: allow r -- no column changes"}, []),
        (MIGRATE, {"src/a": "# council: allow r -- once\n"}, {"src/a": "# council: allow r -- once\ny"}, ["src/a:1"]),
    ],
)
def test_only_what_the_change_adds_is_reported(fields, before, after, expected):
    assert added(fields, before, after) == expected


def test_a_renamed_and_edited_file_keeps_its_debt():
    assert added(TIMEOUT, {"src/a": "x"}, {"src/b": "y"}, {"src/a": "src/b"}) == []
    assert added(DAEMONS, {"a": "x"}, {"deploy/redis": "y"}, {"a": "deploy/redis"}) == ["deploy/redis:1"]


@pytest.mark.parametrize(
    ("language", "pattern", "example", "path", "code"),
    [
        ("go", "fmt.Println($$$)", "fmt.Println(a)", "src/a.go", "package a\nfunc f() { fmt.Println(1, 2) }"),
        ("c", "gets($A)", "gets(a);", "src/a.c", "\nvoid f() { gets(a); }"),
        ("php", "eval($$$)", "eval($a);", "src/a.php", "<?php\neval($b);"),
        ("ts", "process.platform", "process.platform", "src/a.tsx", "\nconst a = <b>{process.platform}</b>"),
    ],
)
def test_a_pattern_that_passes_its_example_matches_real_code(language, pattern, example, path, code):
    rules = standing(f"forbid_code: '{pattern}', language: {language}, examples: {{bad: '{example}'}}")
    assert [one.line for one in added_by_change(rules, versions({}, {path: code}))] == [2]


@pytest.mark.parametrize(
    ("code", "broken"),
    [("# cursor.execute(a), sleep(1)", []), ("sleep(1)  # cursor.execute(a)", ["s"]), ("cursor.execute(sleep)", ["r"])],
)
def test_code_patterns_that_are_tried_together_find_what_each_would(code, broken):
    rules = standing(
        f"{SQL}}}\n- {{id: s, message: m, forbid_code: sleep($A), language: py, examples: {{bad: sleep(1)}}"
    )
    assert [one.rule for one in added_by_change(rules, versions({}, {"src/a.py": code}))] == broken
    assert [one.rule for one in present(rules, ["src/a.py"], lambda _: code.encode())] == broken


def test_a_file_past_the_limit_is_named():
    (one,) = added_by_change(standing(REDIS), versions({}, {"src/a": "x" * (MAX_FILE_BYTES + 1)}))
    assert (one.file, one.unchecked, one.level) == ("src/a", True, "error")
    assert "5 MB" in one.message


def test_debt_is_all_that_is_there_and_not_waived():
    files = {"src/a": b"x\nimport redis", "src/b": b"import redis # council: allow r -- why"}
    assert [(one.file, one.line) for one in present(standing(REDIS), sorted(files), files.get)] == [("src/a", 2)]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("x  // Council: allow r — it's a cache", "it's a cache"),
        ("/* council: allow r -- why */ x", "why"),
        ("<!-- council: allow r -- why -->", "why"),
        ("-- council: allow q, r -- why", "why"),
        ("f('#', \"a\")  # don't; council: allow r -- why", "why"),
        (" * council: allow r -- why", "why"),
        ("<!-- council: allow r -->", ""),
        ("/* council: allow r -- */", ""),
        ("# council: allow r because", ""),
        ('x = "council: allow r -- why"', None),
        ('x = "# council: allow r -- why"', None),
        ("x = '# council: allow r -- why'", None),
        ("Write `# council: allow r -- why`.", None),
    ],
)
def test_a_waiver_is_a_comment_with_a_reason(line, reason):
    assert next((one.reason for one in read_waivers("a", line) if one.id == "r"), None) == reason


def test_only_new_waivers_are_listed():
    old = "# council: allow r -- old\n"
    change = versions({"a": old}, {"a": "\n" + old + "# council: allow r -- new\n"})
    assert [(one.line, one.reason) for one in added_waivers(change)] == [(3, "new")]


def test_a_decision_is_waived_by_its_name_slug_or_number():
    assert {"2026-01-02-queue", "queue"} <= decision_names("council-packets/2026-01-02-queue.md")
    assert {"0003-queue", "queue", "0003", "3", "ADR-3", "ADR-0003"} <= decision_names("adr/0003-queue/README.md")
    assert {"ARCH-003", "arch-3", "3"} & decision_names("adr/ARCH-003.md") == {"ARCH-003", "arch-3"}
