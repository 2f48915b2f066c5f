"""The Jinja templates under `prompts/`. Values are only ever inserted, never rendered as templates."""

from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from councilkit.support.files import PACKAGE

# A wheel carries the folder inside the package; a clone has it beside the script.
PROMPTS = PACKAGE / "prompts" if (PACKAGE / "prompts").is_dir() else PACKAGE.parent / "prompts"


@cache
def environment(folder: str) -> Environment:
    loader = FileSystemLoader(PROMPTS / folder)
    return Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
