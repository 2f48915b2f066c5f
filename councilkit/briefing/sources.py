"""One file's bytes -> a Source or an Image, within the stated limits."""

import re
import stat
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path, PurePath
from typing import BinaryIO

from councilkit.briefing.documents import HTML, SAVE_AS, NoText, Reader, reader_for
from councilkit.briefing.limits import MAX_DOCUMENT_BYTES, MAX_IMAGE_BYTES, MAX_TEXT_BYTES, MB
from councilkit.model.source import Image, Source
from councilkit.support.encodings import decode_any, detect
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.messages import say
from councilkit.support.text import count, split_lines, text_hash, unix_lines

_HEAD = 8192
_IMAGE = re.compile(rb"(?s)(?P<png>\x89PNG\r\n\x1a\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF.{4}WEBP)")


def image_type(data: bytes) -> str | None:
    return f"image/{start.lastgroup}" if (start := _IMAGE.match(data)) else None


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
    """The stream's bytes, within the limit. Of a binary, only enough for `to_source` to refuse it as one."""
    data = file.read(_HEAD)
    if limit is None:
        is_text = not reader_for(name, data)
        if is_text and (image_type(data) or (b"\0" in data and not detect(data))):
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
    reader = reader_for(name, data)
    if reader and not (lines and reader.textual):
        if lines:
            raise BadInput(f"{name}: a line range works only on a text file.")
        try:
            source, note = document_source(reader, data, name)
        except NoText:
            if reader is not HTML:
                raise
            return text_source(data, name, path), ""  # an application's shell says what it has to say in its markup
        remark = "without its markup" if reader is HTML else ""  # it may have been meant as code
        return remarked(replace(source, path=path), remark), note
    if image_type(data):
        raise BadInput(f"{name} is a binary image.", say("attach it with {images}"))
    if (other := SAVE_AS.get(PurePath(name).suffix.lower())) and data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise BadInput(f"{name} is binary, in a format that is not read. Save it as {other}.")
    whole = text_source(data, name, path)
    if not lines:
        return whole, ""
    first, last, length = *lines, len(split_lines(whole.text))
    if not 1 <= first <= min(last, length):
        raise BadInput(f"{name} has {count(length, 'line')}, so {first}-{last} is not a range in it.")
    return part_of(whole, first, last), ""


def document_source(reader: Reader, data: bytes, name: str, encoding: str | None = None) -> tuple[Source, str]:
    _check_size(name, len(data), MAX_DOCUMENT_BYTES)
    text, encoding = decode_any(data, name, encoding) if reader.decoded else (None, "")
    reading = reader.read(data if text is None else text, name)
    digest = _as_saved(reader, data, name)[1] if text is None else text_hash(unix_lines(text))
    source = Source(name=name, kind=reader.kind, text=reading.text, sha256=digest, paged=reader.paged)
    return remarked(source, encoding, reading.remark), reading.note(name)


def text_source(data: bytes, name: str, path: str | None = None, encoding: str | None = None) -> Source:
    _check_size(name, len(data), MAX_TEXT_BYTES)
    text, encoding = decode_any(data, name, encoding)
    text = unix_lines(text)
    return Source(name=name, kind="text", text=text, sha256=text_hash(text), path=path, remark=encoding)


def part_of(file: Source, first: int, last: int) -> Source:
    """Those lines, up to the end of the file. The numbers count from the start of the whole file."""
    start = file.lines[0] if file.lines else 1
    lines = split_lines(file.text)[first - start : last - start + 1]
    text = "".join(lines).removesuffix("\n") + "\n"
    return replace(file, text=text, sha256=text_hash(text), lines=(first, first + len(lines) - 1))


def remarked(source: Source, *remarks: str) -> Source:
    return replace(source, remark=", ".join(filter(None, [source.remark, *remarks])))


def as_evidence(data: bytes, name: str) -> tuple[str, str]:
    """The text that a packet's ranges and quotes are looked for in, and the hash that a brief records.

    A web page, a notebook or a mail may have been sent as its lines or as its reader gives it, so both are there.
    The lines come first, and keep their numbers.
    """
    reader = reader_for(name, data)
    if reader and reader.textual:
        text, digest = _as_saved(reader, data, name)
        with suppress(BadInput):
            reading = document_source(reader, data, name)[0].text
            # No file's text has a carriage return, so a range is never found in these lines; to a quote it is a space.
            text = text.removesuffix("\n") + "\n" + reading.replace("\n", "\r\n")
        return text, digest
    if not image_type(data):
        with suppress(NoText):  # a scan is the same file where there is no OCR to read it
            source, _ = to_source(data, name)
            return source.text, source.sha256
    return "", sha256(data).hexdigest()


def _as_saved(reader: Reader, data: bytes, name: str) -> tuple[str, str]:
    """A document's own lines if it has any, and its hash, which never depends on what a reader makes of it."""
    if reader.textual:
        with suppress(BadInput):  # each part of a mail can have its own encoding
            text = unix_lines(decode_any(data, name)[0])
            return text, text_hash(text)
    return "", sha256(data).hexdigest()


def to_image(data: bytes, name: str, path: str | None = None) -> Image:
    _check_size(name, len(data), MAX_IMAGE_BYTES)
    if not (kind := image_type(data)):
        raise BadInput(f"{name} is not a PNG, JPEG, GIF or WebP image.")
    return Image(name=name, media_type=kind, data=data, sha256=sha256(data).hexdigest(), path=path)


def _check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"{name} is over the limit of {limit // MB} MB for a file of its kind.")
