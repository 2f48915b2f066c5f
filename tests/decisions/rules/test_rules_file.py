"""A rules file is read as people write it, or refused with its line and cause."""

import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from councilkit.decisions.rules import reading, rulebook
from councilkit.decisions.rules.proving import prove
from councilkit.decisions.rules.reading import read_rulebook
from councilkit.decisions.rules.rulebook import Unusable
from councilkit.repository.languages import LANGUAGES

ROOT = Path(__file__).parents[3]
SCHEMA = json.loads((ROOT / "docs/rules.schema.json").read_text())
WHOLE = r"""scope: [src/**]
directives:
- Enqueue only through queue.enqueue(), café or not.
rules:
- id: no-redis
  message: Jobs go through Postgres.
  forbid: '^\s*(import|from) redis\b'
  in: [src/**, '!src/cache/**']
  level: warning
  examples: {bad: ['import redis'], good: ['import psycopg']}
- id: no-raw-sql
  message: Use the query builder.
  forbid_code: 'cursor.execute($$$)'
  language: python
  examples: {bad: ['cursor.execute(sql)'], good: ['# cursor.execute(sql)']}
- {id: has-timeout, message: m, require: 'timeout=', in: [src/jobs/*_job.py], examples: {bad: run(), good: timeout=1}}
- {id: no-new-daemons, message: m, forbid_files: [deploy/redis*], examples: {bad: deploy/redis.yml, good: a.yml}}
- {id: migrate, message: m, in: [src/models/**], together_with: [migrations/**]}
tripwires:
- {id: too-many-workers, count: 'class \w+Worker', in: [src/**], above: 12, action: Reopen it.}
- {id: slow-enqueue, metric: p99_enqueue_ms, below: 0.5, action: Roll back.}
"""


def rule(fields):
    return f"rules:\n- {{id: a, message: m, {fields}}}\n"


def wire(fields):
    return f"tripwires:\n- {{id: a, action: Stop., {fields}}}\n"


def test_every_kind_is_read_and_proved():
    book = read_rulebook(WHOLE.encode())
    prove(book)
    assert [one.kind for one in book.rules] == list(rulebook.KINDS)
    assert [one.line for one in book.rules] == [5, 11, 16, 17, 18]
    assert (book.rules[0].within, book.rules[0].level) == (("src/**", "!src/cache/**"), "warning")
    assert [(one.above, one.below) for one in book.tripwires] == [(12, None), (None, 0.5)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_it_is_the_same_when_saved_on_windows(encoding):
    assert read_rulebook(WHOLE.replace("\n", "\r\n").encode(encoding)) == read_rulebook(WHOLE.encode())


def test_words_that_yaml_would_convert_stay_as_typed():
    (one,) = read_rulebook(b"rules:\n- {id: no, message: yes, forbid: 0755, in: '.\\src\\a, b'}").rules
    assert (one.id, one.message, one.pattern, one.within) == ("no", "yes", "0755", ("src/a", "b"))


@pytest.mark.parametrize("text", ["", "# later\n", "---\n", "rules:\n", "rules: []\ntripwires: ~\n"])
def test_an_empty_file_has_no_rules(text):
    assert read_rulebook(text.encode()) == rulebook.Rulebook()


MISSHAPEN = [
    ("- a", 1, "keys with values"),
    ("scope: a\nrule: []", 2, "Did you mean rules"),
    ("directives: [a, b, c, d, e, f]", 1, "the limit is 5"),
    ("rules:\n- {message: m, forbid: x}", 2, "has no id"),
    ("rules:\n- {id: a, forbid: x}", 2, "has no message"),
    ("rules:\n- {id: a b, message: m, forbid: x}", 2, "one word"),
    (rule("in: a"), 2, "has none"),
    (rule("forbid: x, require: y"), 2, "has forbid and require"),
    (rule("forbid: [a-z]"), 2, "single quotes"),
    (rule("forbid: ''"), 2, "is empty"),
    (rule("forbid: x, level: fatal"), 2, "error or warning"),
    (rule("forbid: x, language: python"), 2, "only forbid_code"),
    (rule("forbid_code: f(), language: python"), 2, "needs a bad example"),
    (rule("forbid_code: f(), examples: {bad: f()}"), 2, "has no language"),
    (rule("forbid_code: f(), language: sql, examples: {bad: f()}"), 2, "no grammar for 'sql'"),
    (rule("forbid_files: []"), 2, "names no file"),
    (rule("together_with: a, examples: {bad: b}"), 2, "takes no examples"),
    (rule(f"forbid: {'x' * 2001}"), 2, "limit of 2,000"),
    (wire("metric: m"), 2, "above or below"),
    (wire("metric: m, count: c, above: 1"), 2, "has count and metric"),
    (wire("metric: m, above: 50ms"), 2, "no unit"),
    (wire("metric: m, above: 1, in: a"), 2, "only count"),
]
OTHERWISE_BAD = [
    (wire("metric: m, above: 1, now"), 2, "has a comma in quotes"),
    ("rules: []\nrules: []", 2, "twice"),
    ("rules:\n\t- id: a", 2, "Indent with spaces"),
    ("scope:\n- a\n- **/*.py", 3, "single quotes"),
    ("scope:\n- a\n- !src/cache/**", 3, "single quotes"),
    ("scope: [../other]", 1, "from the repository's root"),
    ("scope: " + "[" * 100_000, 1, "nest"),
    (f"scope: {'[' * 30}{']' * 30} #{' ' * 4000}", 1, "nested too deeply"),
    ("scope: \x01", 1, "it is not YAML"),
    (rule(r'forbid: "a\nb"'), 2, "cannot hold a line break"),
    ("#" * 300_000, 1, "limit of 256 KB"),
    (rule(r'forbid: "\bredis"'), 2, "backspace"),
    (rule("forbid: x") + "- {id: a, message: m, forbid: y}", 3, "also on line 2"),
    (rule("forbid: '(a'"), 2, "missing )"),
    (rule("forbid: 'a(?!b)'"), 2, "no look-around"),
    (rule("forbid: x, examples: {bad: y}"), 2, "does not catch its bad example 'y'"),
    (rule("require: x, examples: {good: y}"), 2, "catches its good example 'y'"),
    (rule("forbid_code: 'foo((', language: python, examples: {bad: foo()}"), 2, "does not catch"),
    (rule("forbid_code: 'a;b;c', language: python, examples: {bad: 'a;b;c'}"), 2, "one piece of python"),
    (wire("metric: m, above: nan"), 2, "must be a number"),
    (wire("count: '(', above: 1"), 2, "tripwire a: its pattern"),
]


@pytest.mark.parametrize(("text", "line", "cause"), MISSHAPEN + OTHERWISE_BAD, ids=lambda value: str(value)[:30])
def test_a_bad_file_gets_its_line_and_cause(text, line, cause, capfd):
    with pytest.raises(Unusable) as raised:
        prove(read_rulebook(text.encode()))
    assert cause in raised.value.cause
    assert raised.value.line == line
    assert capfd.readouterr().err == ""


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.integers(0, len(WHOLE)), st.integers(0, 12), st.text("[]{}:,-'\"!*&|>#\n\t ?%@\\a\0", max_size=4))
def test_no_damage_crashes_the_reader(at, length, put):
    text = WHOLE[:at] + put + WHOLE[at + length :]
    try:
        prove(read_rulebook(text.encode()))
    except Unusable as error:
        assert 1 <= error.line <= text.count("\n") + 1


def test_the_schema_takes_and_refuses_the_shapes_that_the_reader_does():
    validator = jsonschema.Draft7Validator(SCHEMA)
    validator.check_schema(SCHEMA)
    validator.validate(yaml.safe_load(WHOLE))
    assert [text for text, _, _ in MISSHAPEN if validator.is_valid(yaml.safe_load(text))] == []


def test_the_schema_has_the_keys_and_limits_of_the_reader():
    top, parts = SCHEMA["properties"], SCHEMA["definitions"]
    assert tuple(top) == reading.FILE_KEYS
    assert tuple(parts["rule"]["properties"]) == reading.RULE_KEYS
    assert tuple(parts["tripwire"]["properties"]) == reading.TRIPWIRE_KEYS
    assert parts["rule"]["properties"]["language"]["enum"] == list(LANGUAGES)
    assert top["rules"]["maxItems"] == top["tripwires"]["maxItems"] == rulebook.MAX_RULES
    assert parts["texts"]["maxItems"] == rulebook.MAX_ITEMS


def test_every_language_has_a_grammar():
    from ast_grep_py import SgRoot

    assert all(SgRoot("a", language).root().kind() for language in LANGUAGES)


def test_reading_loads_no_heavy_library():
    code = (
        "import sys; from councilkit.decisions.rules import reading, breaches;"
        f"reading.read_rulebook({WHOLE.encode()!r});"
        "print({'pydantic', 'jinja2', 're2', 'ast_grep_py', 'ruamel', 'chardet'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("rules:\n- id:\xa0r\n  message: m\n  forbid: x\n", 2, "no-break space"),
        ("```yaml\nrules: []\n```\n", 1, "fence"),
    ],
)
def test_what_pasting_leaves_in_a_file_is_named(text, line, cause):
    with pytest.raises(Unusable, match=cause) as raised:
        read_rulebook(text.encode())
    assert raised.value.line == line
