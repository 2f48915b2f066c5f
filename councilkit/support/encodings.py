"""Bytes as text, in whatever encoding they were saved."""

import codecs
from contextlib import suppress

from councilkit.support.errors import BadInput

# Big5 and the Central European, Baltic and Greek code pages are not here: a Western file with few accents fits them as
# well as its own, and `£1200` would become `Ł1200`.
_ENCODINGS = (
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
    "cp1251", "cp1252", "cp1254", "cp1255", "cp1256", "koi8-r", "cp932", "euc-jp", "cp949", "gb18030", "cp874",
)  # fmt: skip


def decode_any(data: bytes, name: str, declared: str | None = None) -> tuple[str, str]:
    """The text without its BOM, and its encoding unless that is UTF-8. `declared` is a server's or a mail's word."""
    declared = _codec(declared)
    with suppress(UnicodeDecodeError):  # nearly every file ends here, and chardet takes 80 ms to start
        if b"\0" not in data and not declared.startswith("iso2022"):  # its 7 bits pass for UTF-8
            return data.decode("utf-8-sig"), ""
    with suppress(UnicodeError):
        if (encoding := declared or detect(data)) and "\0" not in (text := data.decode(encoding)):
            return text.removeprefix("\ufeff"), encoding
    raise BadInput(
        f"{name} is binary." if b"\0" in data else f"{name} is binary, or mixes encodings. Save it as UTF-8."
    )


def detect(data: bytes) -> str | None:
    """Python's name for the encoding, or None for a binary."""
    import chardet

    return chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) or 1, compat_names=False)["encoding"]


def _codec(label: str | None) -> str:
    """Python's name for a declared encoding, or nothing for a label that names none, such as `zlib`."""
    try:
        b"a".decode(label or "", "ignore")
        name = codecs.lookup(label or "").name
    except (LookupError, ValueError):
        return ""
    return "cp1252" if name in ("ascii", "iso8859-1") else name  # as browsers read these labels
