"""Finding and parsing a YAML file of settings, as people name and write it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import yaml

from councilkit.support.errors import BadInput
from councilkit.support.text import role_name, unix_lines

YAML = (".yaml", ".yml")


def entries_of(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise BadInput(f"{folder} cannot be read: {error.strerror}.") from None


def settings_file(folder: Path, stem: str) -> Path:
    """The folder's YAML file with this stem, in any spelling; or where it would be. Two of them are an error."""
    names = [stem + ending for ending in YAML]
    found = [path for path in entries_of(folder) if path.name.lower() in names and not path.is_dir()]
    if len({os.path.realpath(path) for path in found}) > 1:
        raise BadInput(f"There is both {found[0]} and {found[1].name}. Keep the settings in one of them.")
    return found[0] if found else folder / names[0]


def field_name(typed: str) -> str:
    """A typed key as a field's name. It may be in any case, and have hyphens as the flags do."""
    return role_name(typed).replace("-", "_")


def keyed(data: Any, spelling: Callable[[str], str]) -> Any:
    """With each key in its one spelling. Of two that come to the same, neither may win in silence."""
    if not isinstance(data, dict):
        return data
    typed: dict[str, str] = {}
    for key in data:
        if (first := typed.setdefault(spelling(str(key)), key)) != key:
            raise ValueError(f"'{first}' and '{key}' are the same key. Keep one of them.")
    return {name: data[key] for name, key in typed.items()}


class _Loader(yaml.SafeLoader):
    # The schema says what is a number or a switch. YAML's own guess reads `language: no` as false, and 010 as 8.
    yaml_implicit_resolvers: ClassVar[Any] = {  # type: ignore[misc]
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        """YAML lets a repeated key win silently, which would drop half of someone's settings."""
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is set twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def parse(text: str, file: Path) -> Any:
    try:
        return yaml.load(unix_lines(text), _Loader) or {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise BadInput(f"{file}:{line}: not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadInput(f"{file}: not valid YAML: {error}") from None
