"""Where a repository keeps its ADRs, which of the files there are records, and how they are named."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from posixpath import normpath

from councilkit.support.encodings import decode_any

USUAL = (
    *("docs/decisions", "docs/adr", "docs/adrs", "doc/adr", "doc/decisions", "docs/architecture/decisions"),
    *("doc/architecture/decisions", "docs/architecture/adr", "adr", "adrs", "decisions", "src/adr"),
)
READ = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".asciidoc")
ENDINGS = (*READ, ".txt", ".org", ".docx", ".odt", ".pdf")  # a numbered file of the other kinds is counted as left out
_FOLDER = re.compile(
    r"(?i)(?:\d+[-_ .]+)?(?:\.?adrs?"
    r"|(?:(?:arch|architecture|architectural|design|technical)[-_ ])?decision(?:s|[-_ ]?(?:records?|log)))"
)
_NOT_THEIRS = re.compile(
    r"(?i)node_modules|vendor|third[-_]party|_*fixtures_*|testdata|templates?|(?:\w+[-_]|_*)tests?_*"
)
_NO_RECORD = re.compile(
    r"(?i)\..*|(?:_?index|readme|toc|summary|contributing|(?:m?adr|[0xn\W_])*template.*|(?:[a-z]+-)*[0x]{3,}[-_].*template)\.\w+"
)
_FRONT_PAGE = re.compile(r"(?i)(?:readme|_?index)\.\w+")
_ABOVE = re.compile(r"(?i)(?:^|/)(?:(?:docs?|documentation|src|architecture|\.[^/]+)/)*[^/]+$")
# `0007-title.md`, `ADR-7-title.md` or `ARCH-007-title.md`, but not `http-2-only.md`
NUMBERED = re.compile(
    r"((?i:adr[-_ ]?)|[A-Z]{2,10}[-_]|(?:[A-Z]{2,10}-){0,2}[A-Za-z]{2,10}[-_]?(?=0\d\d))?(\d{1,6})(?!\d|-\d\d-\d\d)"
)
DATED = re.compile(r"(?:19|20)\d\d([-_]?)[01]\d\1[0-3]\d(?=[-_])")


def named_folders(read: Callable[[str], bytes | None], configured: Sequence[str]) -> list[str]:
    """The ADR folders that council.yaml, adr-tools and log4brains name."""
    pointer, packages = (decode_any(read(name) or b"", name)[0] for name in (".adr-dir", ".log4brains.yml"))
    names = [*configured, pointer, *re.findall(r"""(?m)^[ \t-]*adrFolder:[ \t]*["']?([^"'#\r\n]+)""", packages)]
    return [normpath(name.strip().replace("\\", "/")) for name in names if name.strip()]


def home_of(name: str, named: Sequence[str]) -> str | None:
    """The ADR folder in which this file is a record, if it is one. It may lie in a folder below that."""
    if not name.lower().endswith(ENDINGS):
        return None
    *folders, file = name.split("/")
    has_own_folder = folders and _FRONT_PAGE.fullmatch(file) and NUMBERED.match(folders[-1])
    if _NO_RECORD.fullmatch(file) and not has_own_folder:
        return None
    if not (file.lower().endswith(READ) or NUMBERED.match(file) or DATED.match(file)):
        return None
    if home := next((folder for folder in named if name.startswith(folder + "/")), None):
        return home
    if "." in named and not folders and (NUMBERED.match(file) or DATED.match(file)):
        return "."
    at = next((at for at in reversed(range(len(folders))) if _FOLDER.fullmatch(folders[at])), None)
    return None if at is None or any(map(_NOT_THEIRS.fullmatch, folders)) else "/".join(folders[: at + 1])


def stem_of(name: str) -> str:
    """What a record is called: its file without the ending or, if it has a folder to itself, that folder."""
    *folders, file = name.split("/")
    return folders[-1] if folders and _FRONT_PAGE.fullmatch(file) else file.rpartition(".")[0] or file


def number_of(stem: str) -> tuple[str, int] | None:
    """A record's series in lower case, such as `arch` or none, and its number in that."""
    numbered = None if DATED.match(stem) else NUMBERED.match(stem)
    return numbered and ((numbered[1] or "").rstrip("-_ ").lower(), int(numbered[2]))


def package_of(home: str) -> str:
    """The part of the repository that an ADR folder is for: `api` for `api/docs/adr`, and "" for `docs/adr`."""
    return _ABOVE.sub("", home)


def twins(names: Iterable[str]) -> list[list[str]]:
    """Records with one number in one folder, as two branches leave them. A translation is no twin."""
    numbered = defaultdict(list)
    for name in names:
        folder, _, file = name.rpartition("/")
        if file.lower().endswith(READ) and (own := number_of(file)):
            series = "" if own[0] == "adr" else own[0]
            numbered[folder, series, own[1], re.sub(r"^.*?(\.\d+\b|\.[a-z]{2}\.md$|$).*", r"\1", file)].append(name)
    return [same for same in numbered.values() if len(same) > 1]
