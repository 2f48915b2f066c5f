"""A patch as text. Each file in it has its own encoding, and one that cannot be read must not cost the others."""

import codecs
import re
from collections.abc import Callable
from difflib import unified_diff

from councilkit.briefing.limits import MAX_TOTAL_BYTES, MB
from councilkit.model.places import patched_files
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.text import split_lines, unix_lines

Versions = Callable[[str, str | None], bytes]  # a blob's id, and the file that may hold it -> its bytes
_CHANGES = re.compile(rb"^(?:@@ |Binary files )", re.MULTILINE)
BLOBS = re.compile(r"^index ([0-9a-f]+)\.\.([0-9a-f]+)", re.MULTILINE)
_WIDE = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def decode_patch(patch: bytes, versions: Versions) -> tuple[str, dict[str, str], list[str]]:
    """The text, the encoding of each file that is not UTF-8, and the files whose changes could not be read."""
    parts, encodings, undecoded, size = [], {}, [], 0
    for section in re.split(rb"(?m)^(?=diff --git )", patch):
        start = found.start() if (found := _CHANGES.search(section)) else len(section)
        header, changes = section[:start].decode(errors="replace"), section[start:]
        old, new, _ = next(patched_files(header), ("", "a file", ""))
        binary = changes.startswith(b"Binary files ")
        try:
            if binary or b"\0" in changes:
                text, encoding = _wide_changes(header, old, new, versions)
            else:
                text, encoding = _changes(changes, new)
        except BadInput:
            text, encoding = changes.decode(errors="replace") if binary else "Binary files differ\n", ""
            undecoded += [] if binary else [new]
        if encoding:
            encodings[new] = encoding
        parts.append(unix_lines(header + text))
        if (size := size + len(parts[-1])) > MAX_TOTAL_BYTES:
            raise TooLarge(f"With {new}, the diff is over the limit of {MAX_TOTAL_BYTES // MB} MB of text.")
    return "".join(parts), encodings, undecoded


def _changes(changes: bytes, name: str) -> tuple[str, str]:
    """The change may be one of encoding, so lines that are UTF-8 are kept apart from those that are not."""
    lines = changes.decode(errors="surrogateescape").split("\n")
    others = [at for at, line in enumerate(lines) if re.search("[\udc80-\udcff]", line)]
    text, encoding = decode_any("".join(lines[at] + "\n" for at in others).encode(errors="surrogateescape"), name)
    for at, line in zip(others, text.split("\n"), strict=False):
        lines[at] = line
    return "\n".join(lines), encoding


def _wide_changes(header: str, old: str, new: str, versions: Versions) -> tuple[str, str]:
    """git takes UTF-16 for binary, so the two versions are compared here."""
    blobs = BLOBS.search(header)
    sides = [versions(blobs[1], None), versions(blobs[2], new)] if blobs else []
    if not any(side.startswith(_WIDE) for side in sides):
        raise BadInput(f"{new} is binary.")
    (before, was), (after, now) = (decode_any(side, new) for side in sides)
    names = (f"a/{old}" if sides[0] else "/dev/null", f"b/{new}" if sides[1] else "/dev/null")
    rows = list(unified_diff(split_lines(unix_lines(before)), split_lines(unix_lines(after)), *names))
    rows = rows[2:] if "\n+++ " in header else rows
    return "".join(row.removesuffix("\n") + "\n" for row in rows), now or was
