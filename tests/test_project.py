"""The Python API, and the promises that the project makes about itself."""

import ast
import importlib.metadata
import re
import subprocess
import sys
import tomllib

import pytest
from harness import PROJECT

from councilkit import __version__
from councilkit.surfaces.terminal.flags import COMMANDS

PROGRAM = """
import asyncio, sys
from councilkit.run import Attachment, BadInput, Refused, Request, plan, run, run_async

request = Request(goal="Halve pages", topic="Move?", gateway_url=sys.argv[1], attachments=[Attachment("a.md", b"Hi")])
print(plan(request).calls)
try:
    run(request, confirm=lambda plan: False)
except Refused as error:
    print(error.exit_code)
async def no(plan):
    return False
try:
    asyncio.run(run_async(request, confirm=no))
except Refused as error:
    print(error.exit_code)
events = []
record = run(request, confirm=lambda plan: plan.estimate_usd < 1, on_event=events.append)
print(record.decision, record.dissents[0].role, record.packet.name, type(record.cost_usd).__name__)
print(sum(event.kind == "done" for event in events))
print(asyncio.run(run_async(request, confirm=lambda plan: True)).packet.name)
try:
    plan(Request(topic="No goal"))
except BadInput as error:
    print(error.exit_code)
"""


def python(council, *words):
    env = {**council.env, "PYTHONPATH": str(PROJECT)}
    return subprocess.run(
        [sys.executable, *words], cwd=council.cwd, env=env, capture_output=True, text=True, check=True
    )


def test_the_python_api_does_the_same_job(council, provider):
    printed = python(council, "-c", PROGRAM, provider.url)

    assert printed.stdout.split("\n") == ["9", "3", "3", "Postgres skeptic move.md Decimal", "9", "move-2.md", "2", ""]
    assert (printed.stderr, len(provider.requests)) == ("", 18)


CARELESS = """
import asyncio, dataclasses, sys
from councilkit.run import BadInput, Request, plan, run, run_async

request = Request(goal="Halve pages", topic="Move?", gateway_url=sys.argv[1])
record = run(request, confirm=lambda plan: True, on_event=lambda event: 1 / 0)
async def notebook():
    print(plan(dataclasses.replace(request, follow=record.packet)).calls)
    try:
        run(request, confirm=lambda plan: True)
    except BadInput as error:
        print("run_async" in str(error))
    try:
        await run_async(request, confirm=lambda plan: True, on_event=asyncio.Queue().put)
    except BadInput as error:
        print("plain function" in str(error))
asyncio.run(notebook())
print(record.degraded)
"""


@pytest.mark.slow
def test_a_slip_in_the_calling_program_costs_no_call(council, provider):
    printed = python(council, "-c", CARELESS, provider.url)

    assert (printed.stdout.split(), len(provider.requests)) == (["9", "True", "True", "()"], 9)
    assert printed.stderr.count("ZeroDivisionError") == 1


def test_version_and_usage(council):
    assert council("--version").out == f"council {__version__}\n"
    assert "--goal and --topic are required" in council().err
    assert "Did you mean list?" in council("lsit").err


def test_a_python_without_the_packages_is_told_how_to_get_them(council):
    command = council.command("--goal", "g", "--topic", "t")
    bare = subprocess.run(
        [command[0], "-S", *command[1:]], env=council.env, capture_output=True, text=True, check=False
    )

    assert bare.returncode == 2
    assert "pip install" in bare.stderr and "Traceback" not in bare.stderr


def test_a_run_imports_only_what_it_uses(council):
    words = council.command("ask", "Why?", *council.gateway, "--yes")[1:]
    imported = {
        line.rpartition("|")[2].strip() for line in python(council, "-X", "importtime", *words).stderr.split("\n")
    }

    assert "httpx2" in imported
    assert not imported & {"anthropic", "pydantic", "rich", "pypdf", "mcp", "fastapi", "mistralrs", "ruamel.yaml"}


def test_the_script_and_the_package_need_the_same_things():
    header = re.search(r"# /// script\n(.*?)# ///", (PROJECT / "council.py").read_text(), re.DOTALL)[1]
    script = tomllib.loads(re.sub(r"(?m)^# ?", "", header))
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]

    assert script == {key: project[key] for key in ("requires-python", "dependencies")}


def test_every_package_that_we_import_is_declared():
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    extras = [lines for name, lines in project["optional-dependencies"].items() if name not in ("test", "real", "lint")]
    declared = {re.match(r"[\w.-]+", line)[0] for lines in (project["dependencies"], *extras) for line in lines}
    imported = set()
    for file in (PROJECT / "councilkit").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if isinstance(node, ast.ImportFrom) else [name.name for name in node.names]
                imported |= {name.partition(".")[0] for name in names}
    packages = importlib.metadata.packages_distributions()

    for module in imported - sys.stdlib_module_names - {"councilkit"}:
        assert declared & {name.lower().replace("_", "-") for name in packages.get(module, [module])}, module


def test_the_docs_name_every_flag_and_no_other(council):
    helps = "".join(council(*command, "--help").out for command in [(), *((name,) for name in COMMANDS)])
    flags = set(re.findall(r"--[a-z][a-z-]+", helps))
    pages = [PROJECT / "README.md", PROJECT / "SKILL.md", *(PROJECT / "docs").glob("*.md")]

    assert flags - set(re.findall(r"--[a-z][a-z-]+", "".join(page.read_text() for page in pages))) == set()
    assert (
        set(
            re.findall(
                r"--[a-z][a-z-]+", (PROJECT / "SKILL.md").read_text() + (PROJECT / "docs/command.md").read_text()
            )
        )
        <= flags
    )


def test_links_between_the_docs_hold():
    for page in [PROJECT / "README.md", *(PROJECT / "docs").glob("*.md")]:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
