"""The directives of accepted decisions, in the files that coding agents load by themselves.

Our part of each file lies between two marks. A host is in use for as long as one of its files has them.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from posixpath import splitext

from councilkit.decisions.adr_folders import stem_of
from councilkit.decisions.catalog import Catalog
from councilkit.decisions.decision import Decision
from councilkit.decisions.finding import Finding
from councilkit.decisions.library import Library
from councilkit.decisions.scope import portable
from councilkit.packets.packet import editable
from councilkit.repository.snapshot import NotFetched
from councilkit.repository.worktree import Tree, WorkTree
from councilkit.support.errors import BadInput
from councilkit.support.files import real, within, write_atomically
from councilkit.support.text import one_line, squash, text_hash, unix_lines, untagged

BEGIN = "<!-- council:begin (written by `council init --agents`; edits from here to council:end are replaced) -->"
END = "<!-- council:end -->"
MAX_SHARED_BYTES = 8000  # Codex reads 32 KiB of AGENTS.md, and most of that is the team's
_MARK = re.compile(r"(?m)^\ufeff?<!-- council:(begin|end)\b.*-->[ \t]*(?=\r?$)")
_IMPORT = re.compile(r"(?<!\S)@")  # in a list, Claude Code imports an @path even from between code marks
_FRONT = re.compile(r"(?s)\A\ufeff?---\r?\n.*?\n---[ \t]*\r?\n")


@dataclass(frozen=True)
class RuleFiles:
    """Where a host keeps its rule files, and the front matter that scopes one to some globs."""

    start: str
    ending: str
    front: Callable[[Sequence[str]], str]


def _cursor(globs: Sequence[str]) -> str:
    scope = "alwaysApply: true" if "**" in globs else f"globs: {','.join(globs)}\nalwaysApply: false"
    return f"description: Accepted decisions\n{scope}"


RULE_FILES = {
    "claude": RuleFiles(
        ".claude/rules/council",
        ".md",
        lambda globs: "paths:" + "".join(f"\n  - {json.dumps(glob, ensure_ascii=False)}" for glob in globs),
    ),
    "cursor": RuleFiles(".cursor/rules/council", ".mdc", _cursor),
    "copilot": RuleFiles(
        ".github/instructions/council", ".instructions.md", lambda globs: f'applyTo: "{",".join(globs)}"'
    ),
}
SHARED = "AGENTS.md"  # Codex has no files that are scoped by path
HOSTS = ("claude", "codex", "cursor", "copilot")


def hosts_in_use(tree: Tree) -> list[str]:
    return [host for host in HOSTS if _marked(tree, host)]


def pending_texts(catalog: Catalog, hosts: Collection[str]) -> dict[str, str | None]:
    """The new text of each file that is not current, or None if it is to go. BadInput if one cannot be changed."""
    texts: dict[str, str | None] = {}
    for host in hosts:
        for name, (front, block) in _wanted(catalog, host).items():
            old = editable(catalog.tree.read(name) or b"", name)
            if name != SHARED and old.strip() and not _MARK.search(old):
                raise BadInput(f"{name} was not written by council, which needs that name. Rename it.")
            if squash(new := _with_block(old, front, block, name)) != squash(old):  # a formatter may have been there
                texts[name] = new or None
    return texts


def write_texts(root: Path, texts: dict[str, str | None]) -> None:
    for name in texts:
        if not within(root / name, [root]) or ".git" in real(root / name).relative_to(root).parts:
            raise BadInput(f"{name} is behind a link that leaves the work tree. Nothing was written there.")
    for name, text in texts.items():
        try:
            if text is None:
                (root / name).unlink()
            else:
                write_atomically(real(root / name), text, replace=True)
        except OSError as error:
            raise BadInput(f"{name} cannot be written: {error.strerror}.") from None


def keep_current(library: Library) -> list[Path]:
    """Bring the files of the hosts in use up to date, and return those that changed."""
    if not (hosts := hosts_in_use(tree := WorkTree(library.root))):
        return []
    write_texts(library.root, texts := pending_texts(library.catalog(tree), hosts))
    return [library.root / name for name in texts]


def outdated(catalog: Catalog) -> Iterator[Finding]:
    for host in hosts_in_use(catalog.tree):
        try:
            for name in pending_texts(catalog, [host]):
                why = f"it no longer tells agents what is in force. Run: council init --agents {host}"
                yield Finding(name, "outdated", why, level="warning")
        except BadInput as error:
            yield Finding(_marked(catalog.tree, host)[0], "outdated", error.cause, level="warning")


def _marked(tree: Tree, host: str) -> list[str]:
    """The host's files that hold our marks. A team may keep their folder out of git."""
    names = [SHARED]
    if files := RULE_FILES.get(host):
        pattern = f"{files.start}*{files.ending}"
        on_disk = isinstance(tree, WorkTree)
        names = [path.relative_to(tree.root).as_posix() for path in tree.root.glob(pattern)] if on_disk else tree.names
        names = sorted(name for name in names if name.startswith(files.start) and name.endswith(files.ending))
    tree.fetch(names)
    with suppress(NotFetched):  # a sparse clone has left them out, so no agent reads them here
        return [name for name in names if _MARK.search((tree.read(name) or b"").decode(errors="replace"))]
    return []


def _wanted(catalog: Catalog, host: str) -> dict[str, tuple[str, str]]:
    """Each file's front matter and block. Both are empty for a file that has outlived its decision."""
    accepted = {one.path: one for one in catalog.accepted}
    told = {path: one for path, one in sorted(accepted.items()) if one.directives and portable(one.scope)}
    if not (files := RULE_FILES.get(host)):
        sections = [_section(one, catalog) for one in told.values()]
        shown, room = [], MAX_SHARED_BYTES
        for section in sections:
            if (room := room - len(section.encode())) >= 0:
                shown.append(section)
        return {SHARED: ("", "\n\n".join([_render("all", left_out=len(sections) - len(shown)), *shown]))}

    broken = [one.path for one in accepted.values() if one.unusable]
    slugs = _slugs({*told, *broken, *catalog.problems})
    wanted = dict.fromkeys(_marked(catalog.tree, host), ("", ""))
    wanted[files.start + files.ending] = (files.front(["**"]), _render("all", left_out=0))
    for path, slug in slugs.items():
        name = f"{files.start}-{slug}{files.ending}"
        if one := told.get(path):
            partners = [accepted[o.name] for o in catalog.amendments.read_with(one.source) if o.name in accepted]
            globs = dict.fromkeys(glob for each in (one, *partners) for glob in portable(each.scope))
            wanted[name] = (files.front(list(globs)), _section(one, catalog))
        else:  # it cannot be read just now, which `check` reports; what it last said is better than nothing
            wanted.pop(name, None)
    return wanted


def _slugs(paths: Collection[str]) -> dict[str, str]:
    slugs = {path: "-".join(re.findall(r"[a-z0-9]+", stem_of(path).lower()))[:60] for path in sorted(paths)}
    uses = Counter(slugs.values())
    return {
        path: slug if slug and uses[slug] == 1 else f"{slug}-{text_hash(splitext(path)[0])[:8]}".lstrip("-")
        for path, slug in slugs.items()
    }


def _section(decision: Decision, catalog: Catalog) -> str:
    """All of a decision's words go in code marks, so that none is taken for a comment, a link or a heading."""
    from councilkit.packets.markdown import code  # slow to import, and most repositories have no such files

    def words(texts: Sequence[str]) -> list[str]:
        return [code(_IMPORT.sub(r"\\@", untagged(one_line(text, 500)))) for text in texts]

    path, summary = words([decision.path, decision.headline])
    return _render(
        "decision",
        path=path,
        summary=summary,
        scope=words([glob for glob in decision.scope if glob[0] != "!"]),
        spared=words([glob[1:] for glob in decision.scope if glob[0] == "!"]),
        partners=words([other.name for other in catalog.amendments.read_with(decision.source)]),
        directives=words(decision.directives),
    )


def _render(template: str, **values: object) -> str:
    from councilkit.support.templates import environment

    return environment("agents").get_template(f"{template}.j2").render(**values).strip()


def _with_block(old: str, front: str, block: str, name: str) -> str:
    """The file with this block, or with none. What a person wrote outside the marks stays."""
    marks, eol = list(_MARK.finditer(old)), "\r\n" if "\r\n" in old else "\n"
    if [mark[1] for mark in marks] not in ([], ["begin", "end"]):
        raise BadInput(f"{name} must have one council:begin mark, and then one council:end. Mend it, or remove them.")
    ours = f"{BEGIN}\n\n{block}\n\n{END}".replace("\n", eol) if block else ""
    if marks:
        before, after = old[: marks[0].start()], old[marks[1].end() :]
    else:
        before, after = old + eol * (2 - unix_lines(old[-4:])[-2:].count("\n")) if old.strip() else "", eol
    if front:
        before = f"---\n{front}\n---\n".replace("\n", eol) + (_FRONT.sub("", before) or eol)
    text = before + ours + after
    return text if _FRONT.sub("", text).strip() else ""
