"""The user's own prompts for phases. Only their config folder is read: a clone must not rewrite a seat's task."""

from pathlib import Path

from councilkit.model.brief import OwnPrompt
from councilkit.planning.config_files import MARKDOWN, files_in
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.files import config_dir, read_text
from councilkit.support.text import did_you_mean, unix_lines

PHASES = (
    *("answer", "audit", "conflicts", "continued", "defence", "explore", "paper", "pool", "pros-and-cons", "quick"),
    *("ranking", "rebuttal", "reconsider", "revision", "scores", "verdict"),
)
MAX_BYTES = 64_000


def own_prompts() -> tuple[dict[str, OwnPrompt], list[str]]:
    """The user's own prompts by phase, and a warning for each file that names no phase."""
    paths: dict[str, Path] = {}
    warnings = []
    for path in files_in(config_dir() / "prompts", (".j2", *MARKDOWN, "", ".txt", ".jinja", ".jinja2")):
        name = path.stem.lower()
        if path.suffix.lower() not in (".j2", *MARKDOWN):
            warnings.append(f"{path} is not read: a prompt's file ends in .j2.")
        elif name == "readme":
            continue
        elif name not in PHASES:
            warnings.append(f"{path} is not read: no phase has that name. {did_you_mean(name, PHASES)}")
        elif paths.setdefault(name, path) != path:
            raise BadInput(f"{paths[name]} and {path.name} are both the prompt {name}. Keep one of them.")
        elif path.stat().st_size > MAX_BYTES:
            raise TooLarge(f"The prompt {path} is over the limit of {MAX_BYTES // 1000} KB.")
    return {name: OwnPrompt(path, unix_lines(read_text(path))) for name, path in paths.items()}, warnings
