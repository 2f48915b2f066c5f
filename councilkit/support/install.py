"""Telling someone whose Python lacks our packages how to get them. Needs nothing but the standard library."""

import sys
from importlib.util import find_spec

from councilkit.support.errors import BadInput
from councilkit.support.files import PACKAGE
from councilkit.support.messages import Message

_MODULES = {
    "": (
        "anthropic ast_grep_py bs4 chardet docx dotenv filelock httpx2 jinja2 json_repair lxml markdown_it "
        "markdownify openpyxl pathspec platformdirs pydantic pypdf re2 rich ruamel socksio xlfmt yaml"
    ),
    "keys": "keyring",
    "completion": "argcomplete",
    "bedrock": "boto3 botocore",
    "vertex": "google.auth requests",
    "copilot": "copilot",
    "local": "mistralrs huggingface_hub",
    "ocr": "rapidocr onnxruntime pypdfium2",
    "search": "ddgs",
    "mcp": "mcp",
    "web": "fastapi uvicorn",
}


def missing(extra: str = "") -> list[str]:
    return [module for module in _MODULES[extra].split() if not _is_there(module)]


def _is_there(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # the package that holds it
        return False


def install_command(extra: str = "") -> str:
    """The command that installs council or an extra. It never names `council`, which on an index is not ours."""
    import shlex
    import sysconfig
    from pathlib import Path

    project, python = PACKAGE.parent, sys.executable
    if not (project / "pyproject.toml").is_file():
        from importlib.metadata import requires

        wanted = [line.partition(";") for line in requires("council") or ()]
        packages = [name.strip() for name, _, marker in wanted if (extra in marker if extra else not marker)]
        if find_spec("pip"):
            return shlex.join([python, "-m", "pip", "install", *packages])
        return shlex.join(["uv", "pip", "install", "--python", python, *packages])  # `uv tool` installs no pip
    target = f"{project}[{extra}]" if extra else str(project)
    managed = sys.prefix == sys.base_prefix and Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists()
    if not managed and find_spec("pip"):
        return shlex.join([python, "-m", "pip", "install", "-e", target])
    # This Python cannot take packages, so they go to an environment beside the script.
    venv = project / ".venv"
    python_there = str(venv / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python"))
    steps = ([python, "-m", "venv", str(venv)], [python_there, "-m", "pip", "install", "-e", target])
    return " && ".join(map(shlex.join, steps)) + f"\nThen run council.py with {python_there}."


def require(extra: str, purpose: str) -> None:
    if absent := missing(extra):
        lack = f" needs packages that this Python lacks ({', '.join(absent)}). Install them with:\n"
        raise BadInput(Message(purpose, lack, f"  {install_command(extra)}"))
