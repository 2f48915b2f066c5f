"""A saved mail, decoded: who wrote to whom, and what."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from email import message_from_bytes, policy
from typing import Any

from councilkit.briefing.documents import Reading, html
from councilkit.support.encodings import decode_any
from councilkit.support.text import count, one_line, unix_lines

_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_LOST_IN_PLAIN_TEXT = re.compile(rb"(?i)<(?:s|strike|del|sup|sub|table)[\s>]|line-through")


def read(data: bytes, name: str) -> Reading:
    if data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # saved again by an editor
        data = decode_any(data, name)[0].encode()
    mail = _Mail(name)
    text = "\n".join(mail.message(message_from_bytes(data.lstrip(), policy=policy.default)))
    files = mail.attachments
    gaps = [f"{count(len(files), 'attachment')} ({one_line(', '.join(files), 200)})"] if files else []
    return Reading(text, mail.left_out, gaps, ", ".join(sorted(filter(None, mail.encodings))))


class _Mail:
    def __init__(self, name: str) -> None:
        self._name = name
        self.attachments: list[str] = []
        self.encodings: set[str] = set()
        self.left_out: Counter[str] = Counter()

    def message(self, message: Any) -> Iterator[str]:
        yield from (f"{header}: {message[header]}" for header in _HEADERS if message[header])
        yield ""
        yield from self._part(message)

    def _part(self, part: Any) -> Iterator[str]:
        kind = part.get_content_type()
        if kind == "message/rfc822" and part.is_multipart():
            yield "[attached mail]"
            yield from self.message(part.get_payload(0))
        elif kind == "multipart/alternative" and part.is_multipart():
            yield from self._part(_best(part.get_payload()))
        elif part.is_multipart():
            for inner in part.get_payload():
                yield from self._part(inner)
        elif kind in ("text/plain", "text/html") and not part.is_attachment():
            yield self._body(part)
        else:
            self.attachments.append(part.get_filename() or kind)

    def _body(self, part: Any) -> str:
        text, encoding = decode_any(part.get_payload(decode=True), self._name, part.get_content_charset())
        self.encodings.add(encoding)
        if part.get_content_subtype() == "html":
            page = html.read(text, self._name)
            self.left_out.update(page.left_out)
            return page.text
        text = unix_lines(text)
        if str(part.get_param("format")).lower() == "flowed":  # a space at the end of a line joins it to the next
            gap = "" if str(part.get_param("delsp")).lower() == "yes" else " "
            text = re.sub(r"(?m)(?<!^--) \n(?!\n)(?:>+ ?| )?", gap, text)
        return text.rstrip()


def _best(versions: list[Any]) -> Any:
    """Choose a mail's version: plain text, unless that is empty or loses meaning, such as a struck-out price."""
    plain = next((version for version in versions if version.get_content_type() == "text/plain"), None)
    for version in versions:
        for page in (part for part in version.walk() if part.get_content_type() == "text/html"):
            markup = page.get_payload(decode=True)
            if plain is None or not plain.get_payload(decode=True).strip() or _LOST_IN_PLAIN_TEXT.search(markup):
                return version
    return versions[0] if plain is None else plain
