"""A change's governed files as one patch for reviewers. Each file is in it, or is named as left out with the cause."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from mimetypes import guess_type

from councilkit.briefing.limits import MAX_TEXT_BYTES, MB
from councilkit.repository.changes import Edit, common_ends, lines_of
from councilkit.repository.sending import SendRules
from councilkit.secrets.guard import Guard
from councilkit.support.text import count

_CONTEXT = 3  # lines
_LOCK_FILE = re.compile(
    r"(?:^|/)(?:[^/]+\.(?:lock|lockb|lockfile)|[^/]+[-.]lock\.(?:json|ya?ml|toml|hcl)|npm-shrinkwrap\.json"
    r"|go\.(?:work\.)?sum|Package\.resolved|pylock\.(?:[^/]+\.)?toml)$"
)
_GENERATED_NAME = re.compile(r"(?:\.min\.(?:js|css)|\.(?:js|css)\.map|_pb2(?:_grpc)?\.pyi?|\.pb\.(?:go|cc|h))$")
_GENERATED_MARK = re.compile(rb"(?im)^\W*(?:@generated\b|.{0,80}generated\b.{0,120}\bdo not (?:edit|modify))")
_WORTH_SUMMING_UP = 20_000  # bytes


@dataclass(frozen=True)
class LeftOut:
    file: str
    why: str  # reads on from its name
    gap: bool = False  # it should have been reviewed, so the review is incomplete


@dataclass
class ReviewedDiff:
    text: str = ""
    shown: list[str] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)


def reviewed_diff(
    edits: Sequence[Edit], now: SendRules, on_base: SendRules, marked_generated: Callable[[str], bool], guard: Guard
) -> ReviewedDiff:
    """The diff that a review's seats are shown, and the files left out of it.

    A secret that was there before the change is masked. One that the change adds is left for the guard to refuse.
    """
    diff, parts = ReviewedDiff(), []
    for edit in edits:
        path = edit.file.path
        if kept := _kept_home(edit, now, on_base):
            diff.left_out.append(kept)
        elif kind := _generated(edit, marked_generated):
            removed = Edit(edit.file, edit.after, edit.before).added
            why = f"is {kind}, with {count(len(edit.added), 'line')} added and {len(removed)} removed"
            diff.left_out.append(LeftOut(path, why))
            parts += [*_header(edit), f"Not shown: it {why}."]
        elif unreadable := _unreadable(edit):
            diff.left_out.append(unreadable)
            parts += [*_header(edit), f"Not shown: it {unreadable.why}."]
        else:
            diff.shown.append(path)
            parts += [*_header(edit), *_hunks(edit, guard)]
    diff.text = "".join(part + "\n" for part in parts)
    return diff


def _kept_home(edit: Edit, now: SendRules, on_base: SendRules) -> LeftOut | None:
    """Why either side's rules keep the file from the seats. It is a gap if only the change hides it."""
    file = edit.file
    if why := on_base.why_not(file.old or file.path, edit.before or b"", records=True):
        return LeftOut(file.path, why)
    causes = (rules.why_not(name, edit.after or b"", records=True) for name in file.names for rules in (on_base, now))
    if not (why := next(filter(None, causes), None)):
        return None
    base_would_send = file.old or not on_base.why_not(file.path, edit.after or b"", records=True)
    return LeftOut(file.path, why, gap=bool(base_would_send))


def _generated(edit: Edit, marked_generated: Callable[[str], bool]) -> str | None:
    """The kind of generated file that it is, if any. It is judged as it was, so that a change cannot mark it away."""
    name = edit.file.old or edit.file.path
    if all(map(_LOCK_FILE.search, edit.file.names)):
        return "a lock file"
    large = len(edit.after or b"") > _WORTH_SUMMING_UP
    head = (edit.before if edit.before is not None else edit.after if large else None) or b""
    is_generated = _GENERATED_NAME.search(name) or marked_generated(name) or _GENERATED_MARK.search(head[:1000])
    return "generated" if is_generated else None


def _unreadable(edit: Edit) -> LeftOut | None:
    """Why it cannot be shown as text. For a picture or a font that is no gap; for code with an odd byte it is."""
    path = edit.file.path
    if edit.before == edit.after:  # only its name or its mode has changed
        return None
    if re.fullmatch(rb"Subproject commit [\w ]+\n", edit.after or b""):
        return LeftOut(path, "is a submodule, whose files are not read")
    kind = "" if path.endswith((".ts", ".mts", ".svg")) else guess_type(path)[0] or ""
    if kind.startswith(("image/", "audio/", "video/", "font/", "application/pdf")) and edit.is_binary:
        return LeftOut(path, "is binary")
    if max(len(edit.before or b""), len(edit.after or b"")) > MAX_TEXT_BYTES:
        return LeftOut(path, f"is over the limit of {MAX_TEXT_BYTES // MB} MB", gap=True)
    return LeftOut(path, "cannot be read as text", gap=True) if edit.is_binary else None


def _header(edit: Edit) -> list[str]:
    old, new, path = edit.file.old, edit.file.new, edit.file.path
    lines = [f"diff --git {_quoted('a/' + (old or path))} {_quoted('b/' + path)}"]
    if old and new and old != new:
        return [*lines, f"rename from {_quoted(old)}", f"rename to {_quoted(new)}"]
    if old and new:
        return [*lines, "Only its mode, line ends or encoding changed."] if edit.old_text == edit.new_text else lines
    return [*lines, "new file" if new else "deleted file"]


def _quoted(name: str) -> str:
    """The name, quoted as git does if it could break a line."""
    if name.isprintable() and not re.search(r'["\\]', name):
        return name
    octets = name.encode(errors="surrogateescape")
    escaped = "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:03o}" for byte in octets)
    return f'"{escaped}"'


def _hunks(edit: Edit, guard: Guard) -> Iterator[str]:
    old, new = lines_of(edit.old_text), lines_of(edit.new_text)
    if old == new:
        return
    start, end = (max(shared - _CONTEXT, 0) for shared in common_ends(old, new))
    masked = guard.mask_lines(old)[start:]
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    for group in SequenceMatcher(None, old, new).get_grouped_opcodes(_CONTEXT):
        first, last = group[0], group[-1]
        yield f"@@ -{_span(start + first[1], last[2] - first[1])} +{_span(start + first[3], last[4] - first[3])} @@"
        for tag, old_from, old_to, new_from, new_to in group:
            yield from ((" " if tag == "equal" else "-") + line for line in masked[old_from:old_to])
            yield from ("+" + line for line in new[new_from:new_to] if tag != "equal")


def _span(start: int, length: int) -> str:
    return f"{start + 1 if length else start},{length}"
