"""One file's bytes -> a Source or an Image, within the stated limits."""

import re
import stat
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO

from councilkit.briefing.documents import Reader, reader_for
from councilkit.briefing.limits import MAX_DOCUMENT_BYTES, MAX_IMAGE_BYTES, MAX_TEXT_BYTES, MB
from councilkit.model.source import Image, Source
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.files import decode
from councilkit.support.messages import say
from councilkit.support.text import count, split_lines, text_hash, unix_lines

_HEAD = 8192
_IMAGE_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF.{4}WEBP",
}


def image_type(data: bytes) -> str | None:
    return next((kind for kind, mark in _IMAGE_SIGNATURES.items() if re.match(mark, data, re.DOTALL)), None)


def read_file(path: Path, name: str, limit: int | None = None) -> bytes:
    """The bytes of a regular file. Without a `limit`, the one for its kind holds."""
    try:
        facts = path.stat()
        if stat.S_ISDIR(facts.st_mode):
            raise BadInput(f"{name} is a folder or a link to one, not a file.")
        if not stat.S_ISREG(facts.st_mode):  # opening a FIFO would wait for ever
            raise BadInput(f"{name} is not a regular file.", say("to read from a pipe, use {context_files} -"))
        with path.open("rb") as file:
            return read_stream(file, name, limit, facts.st_size)
    except FileNotFoundError:
        raise BadInput(f"{name} does not exist.") from None
    except OSError as error:
        raise BadInput(f"{name} cannot be read: {error.strerror}.") from None


def read_stream(file: BinaryIO, name: str, limit: int | None = None, size: int = 0) -> bytes:
    """Never more than the limit is read; of a binary, only enough for `to_source` to refuse it as one."""
    data = file.read(_HEAD)
    if limit is None:
        is_text = not reader_for(name, data)
        if is_text and (b"\0" in data or image_type(data)):
            return data
        limit = MAX_TEXT_BYTES if is_text else MAX_DOCUMENT_BYTES
    _check_size(name, size, limit)
    if len(data) == _HEAD:
        data += file.read(limit + 1 - _HEAD)
    _check_size(name, len(data), limit)
    return data


def to_source(
    data: bytes, name: str, path: str | None = None, lines: tuple[int, int] | None = None
) -> tuple[Source, str]:
    """The source, and a note of anything in the file that could not be taken."""
    if reader := reader_for(name, data):
        if lines:
            raise BadInput(f"{name}: a line range works only on a text file.")
        source, note = document_source(reader, data, name)
        return replace(source, path=path), note
    if image_type(data):
        raise BadInput(f"{name} is a binary image.", say("attach it with {images}"))
    return text_source(data, name, path, lines), ""


def document_source(reader: Reader, data: bytes, name: str, encoding: str | None = None) -> tuple[Source, str]:
    _check_size(name, len(data), MAX_DOCUMENT_BYTES)
    reading = reader.read(data.decode(encoding or "utf-8", "replace") if reader.textual else data, name)
    source = Source(name=name, kind=reader.kind, text=reading.text, sha256=sha256(data).hexdigest(), paged=reader.paged)
    return source, reading.note(name)


def text_source(
    data: bytes, name: str, path: str | None = None, lines: tuple[int, int] | None = None, encoding: str | None = None
) -> Source:
    _check_size(name, len(data), MAX_TEXT_BYTES)
    text = unix_lines(decode(data, name))
    if lines:
        text, lines = _excerpt(text, name, *lines)
    return Source(name=name, kind="text", text=text, sha256=text_hash(text), path=path, lines=lines)


def to_image(data: bytes, name: str, path: str | None = None) -> Image:
    _check_size(name, len(data), MAX_IMAGE_BYTES)
    if not (kind := image_type(data)):
        raise BadInput(f"{name} is not a PNG, JPEG, GIF or WebP image.")
    return Image(name=name, media_type=kind, data=data, sha256=sha256(data).hexdigest(), path=path)


def _excerpt(text: str, name: str, first: int, last: int) -> tuple[str, tuple[int, int]]:
    """A range may run past the end of the file; the one that is returned does not."""
    lines = split_lines(text)
    if not 1 <= first <= min(last, len(lines)):
        raise BadInput(f"{name} has {count(len(lines), 'line')}, so {first}-{last} is not a range in it.")
    last = min(last, len(lines))
    return "".join(lines[first - 1 : last]).removesuffix("\n") + "\n", (first, last)


def _check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"{name} is over the limit of {limit // MB} MB for a file of its kind.")
