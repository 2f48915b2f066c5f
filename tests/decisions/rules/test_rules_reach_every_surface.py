"""A rule's finding keeps its file and line wherever it is reported, and however the files were saved."""

import pytest
import yaml
from governed import found, found_in_all
from harness import PROJECT
from test_mcp import connect
from test_web_api import serving

ADR = "# 1. Queue\n\n## Status\n\nAccepted\n\n## Decision\n\nUse Postgres.\n"
NO_REDIS = "{id: no-redis, message: Use Postgres., forbid: import redis}"


@pytest.fixture
def anyio_backend():
    return "asyncio"


def decide(council, rule=NO_REDIS, folder="docs/adr", scope="src/**"):
    council.write(f"{folder}/0001-queue.md", ADR)
    council.write(f"{folder}/0001-queue.rules.yaml", f"scope: [{scope}]\nrules: [{rule}]\n")
    council.commit()


@pytest.mark.anyio
async def test_mcp_and_rest_give_a_rules_file_and_line(council):
    council.write("src/cache.py", "import os\nimport redis\n")
    decide(council)
    async with connect(council, backend=()) as agent:
        report = await agent("check_decisions")
    with serving(council, gateway=False) as server:
        assert server.get("/api/check").json() == report
    (one,) = report["warnings"]
    assert (one["kind"], one["rule"], one["file"], one["line"]) == ("rule", "no-redis", "src/cache.py", 2)


def test_the_hooks_run_before_a_commit_and_a_merge_and_not_on_a_push_or_a_checkout():
    for hook in yaml.safe_load((PROJECT / ".pre-commit-hooks.yaml").read_text()):
        assert hook["stages"] == ["pre-commit", "pre-merge-commit", "manual"]


def test_require_asks_nothing_of_a_link_or_a_submodule(council):
    council.write("src/a.py", "timeout=1\n")
    decide(council, "{id: t, message: m, require: timeout=}")
    (council.cwd / "src/link.py").symlink_to("a.py")
    (council.cwd / "src/engine").mkdir()
    council.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},src/engine")
    council.write("src/b.py", "pass\n")
    council.git("add", "src/link.py", "src/b.py")
    for findings in (found(council), found(council, None, staged=True), found_in_all(council)):
        assert [one for one in findings if one[0] != "governed"] == [("rule", "src/b.py")]


@pytest.mark.parametrize(
    ("name", "text"),
    [("council.yaml", "adrs: [décisions]\n"), (".adr-dir", "décisions\r\n")],
    ids=["ours", "adr-tools"],
)
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_base_names_its_adr_folder_in_any_encoding(council, name, text, encoding):
    settings = council.write(name, text.encode(encoding))
    decide(council, folder="décisions")
    settings.unlink()
    council.write("src/a.py", "# déjà vu, été\r\nimport redis\r\n".encode("utf-16-le"))
    assert ("rule", "src/a.py") in found(council)


def test_names_with_accents_are_matched_or_refused_under_an_ascii_locale(council):
    council.write("council.yaml", "adrs: [décisions]\npackets: café\n")
    decide(council, folder="décisions", scope="tâches/**")
    council.write("tâches/a.py", "import redis\n")
    council.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for words in (("check", "--base", "main"), ("check",), ("for", "tâches/a.py"), ("list",)):
        refused = council(*words)
        assert refused.code == 1 and "PYTHONUTF8=1" in refused.err, words
    council.env["PYTHONUTF8"] = "1"
    result = council("check", "--base", "main")
    assert result.code == 1 and "tâches/a.py:1: error: no-redis" in result.out
