"""Where a repository keeps its ADRs, which of the files there are records, and how they are named."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from posixpath import normpath

USUAL = (
    *("docs/decisions", "docs/adr", "docs/adrs", "doc/adr", "doc/decisions", "docs/architecture/decisions"),
    *("doc/architecture/decisions", "docs/architecture/adr", "adr", "adrs", "decisions", "src/adr"),
)
_FOLDER = re.compile(
    r"(?i)\.?adrs?|(?:(?:arch|architecture|architectural|design|technical)[-_ ])?decision(?:s|[-_ ]?(?:records?|log))"
)
_NOT_THEIRS = re.compile(
    r"(?i)node_modules|vendor|third[-_]party|_*fixtures_*|testdata|templates?|(?:\w+[-_]|_*)tests?_*"
)
_NO_RECORD = re.compile(
    r"(?i)\..*|(?:_?index|readme|toc|summary|contributing|(?:adr|madr|[0x]+|n+|\W|_)*template.*)\.md"
)
_ABOVE = re.compile(r"(?i)(?:^|/)(?:(?:docs?|documentation|src|architecture)/)*[^/]+$")
NUMBERED = re.compile(r"(?i)(adr[-_ ]?)?(\d{1,6})(?!\d|-\d\d-\d\d)")  # `0007-title.md` or `ADR-007-title.md`
DATED = re.compile(r"(?:19|20)\d\d([-_]?)[01]\d\1[0-3]\d(?=[-_])")


def named_folders(read: Callable[[str], bytes | None], configured: Sequence[str]) -> list[str]:
    """By council.yaml, adr-tools and log4brains."""
    pointer, packages = (
        (read(name) or b"").decode("utf-8-sig", errors="replace") for name in (".adr-dir", ".log4brains.yml")
    )
    names = [*configured, pointer, *re.findall(r"""(?m)^[ \t-]*adrFolder:[ \t]*["']?([^"'#\r\n]+)""", packages)]
    return [normpath(name.strip().replace("\\", "/")) for name in names if name.strip()]


def home_of(name: str, named: Sequence[str]) -> str | None:
    """The ADR folder in which this file is a record, if it is one. It may lie in a folder below that."""
    *folders, file = name.split("/")
    has_own_folder = folders and file.lower() in ("readme.md", "index.md") and NUMBERED.match(folders[-1])
    if not file.lower().endswith(".md") or (_NO_RECORD.fullmatch(file) and not has_own_folder):
        return None
    if home := next((folder for folder in named if name.startswith(folder + "/")), None):
        return home
    if "." in named and not folders and (NUMBERED.match(file) or DATED.match(file)):
        return "."
    at = next((at for at in reversed(range(len(folders))) if _FOLDER.fullmatch(folders[at])), None)
    return None if at is None or any(map(_NOT_THEIRS.fullmatch, folders)) else "/".join(folders[: at + 1])


def package_of(home: str) -> str:
    """The part of the repository that an ADR folder is for: `api` for `api/docs/adr`, and "" for `docs/adr`."""
    return _ABOVE.sub("", home)


def twins(names: Iterable[str]) -> list[list[str]]:
    """Records with one number in one folder, as two branches leave them. A translation is no twin."""
    numbered = defaultdict(list)
    for name in names:
        folder, _, file = name.rpartition("/")
        if found := NUMBERED.match(file):
            numbered[folder, int(found[2]), re.sub(r"^.*?(\.\d+\b|\.[a-z]{2}\.md$|$).*", r"\1", file)].append(name)
    return [same for same in numbered.values() if len(same) > 1]
