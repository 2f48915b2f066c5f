"""Bytes as text, in whatever encoding they were saved."""

import codecs
from contextlib import suppress

from councilkit.support.errors import BadInput

# A few accents fit several code pages about as well, and `£1200` must not become `Ł1200`: the usual one wins near ties.
_HEAD_START = {"Windows-1252": 0.03}


def decode_any(data: bytes, name: str, declared: str | None = None) -> tuple[str, str]:
    """The text without its BOM, and its encoding unless that is UTF-8. `declared` is a server's or a mail's word."""
    with suppress(UnicodeDecodeError):
        if b"\0" not in data and not (declared or "").lower().startswith("iso-2022"):  # its 7 bits pass for UTF-8
            return data.decode("utf-8-sig"), ""
    encoding = _known(declared) or (None if _is_mostly_utf8(data) else detect(data)) or "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        if b"\0" not in data:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            raise BadInput(f"{name} is binary, or mixes encodings (line {line}). Save it as UTF-8.") from None
        text = "\0"
    if "\0" in text:
        raise BadInput(f"{name} is binary.")
    return text.removeprefix("\ufeff"), encoding


def _is_mostly_utf8(data: bytes) -> bool:
    """Read as a code page, all its accents would be garbled in silence for the sake of a stray byte."""
    text = data.decode(errors="replace")
    strays = text.count("\ufffd")
    return b"\0" not in data and 4 * strays < len(text) - len(text.encode("ascii", "ignore"))


def detect(data: bytes) -> str | None:
    """Python's name for the encoding, or None for a binary."""
    from chardet import EncodingEra, detect_all

    guesses = detect_all(
        data, ignore_threshold=True, encoding_era=EncodingEra.MODERN_WEB, max_bytes=len(data) or 1, prefer_superset=True
    )
    best = max(guesses, key=lambda guess: guess["confidence"] + _HEAD_START.get(guess["encoding"] or "", 0))
    return _known(best["encoding"])


def _known(label: str | None) -> str | None:
    try:
        b"a".decode(label or "", "ignore")  # refuses what is no text encoding, such as `zlib`
        name = codecs.lookup(label or "").name
    except (LookupError, ValueError):
        return None
    return "cp1252" if name in ("ascii", "iso8859-1") else name  # as browsers read these labels
