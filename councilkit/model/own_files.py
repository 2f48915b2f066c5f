"""Knowing the files that council wrote, packets and their ADRs, from other Markdown."""

import re

PACKET_FORMAT = 1
_OPENS = re.compile(rb"(?:\xef\xbb\xbf)?\s*---")
_FRONT_ENDS = re.compile(rb"\n(?:---|## )")
_FORMAT = re.compile(rb"""(?i)[\r\n] *["']?format["']?[ \t]*:[ \t]*["']?\d+(?:\.0)?["'\s,]""")
_OUR_KEYS = re.compile(rb"""(?i)[\r\n] *["']?(status|topic|seats)["']?[ \t]*:""")
_TOP_KEY = re.compile(rb"""(?i)["']?(format(?=["']?[ \t]*:[ \t]*["']?\d)|status|topic|seats)["']?[ \t]*:""")
_LEADING_COMMENTS = re.compile(rb"(?s)\A(?:\xef\xbb\xbf)?(?:\s*+<!--.*?-->)++")
_FENCE = re.compile(rb" {0,3}(`{3,}+(?!.*`)|~{3,})")
_ADR_STATUS = re.compile(rb"\n(?:status:|[-*] Status:|## Status\b)")
_ADR_SHAPE = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*---|\n## Decision\b")  # a README may have a status, too


def may_hold_directives(name: str) -> bool:
    """Whether `init --agents` writes there. A directive names what its rule forbids."""
    return name == "AGENTS.md" or name.startswith(
        (".claude/rules/council", ".cursor/rules/council", ".github/instructions/council")
    )


def is_packet(head: bytes) -> bool:
    """Whether it has a packet's keys. It is not parsed, so a broken packet still counts, and is then reported."""
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16, as PowerShell saves it: not read, but not overlooked
        head = head[2:].replace(b"\0", b"")
    return _opens_as_packet(head) or _holds_packet_further_down(head)


def _opens_as_packet(head: bytes) -> bool:
    if opening := _OPENS.match(head):
        end = _FRONT_ENDS.search(head, opening.end())
        front = head[: end.start() + 1] if end else head
    else:  # its first line was lost, or something was put above it; an example in a fence is not that
        front = b"\n" + head[:1000].partition(b"```")[0].partition(b"~~~")[0].partition(b"\n## ")[0]
        if b"\nformat:" not in front:
            return False
    if _FORMAT.search(front):
        return bool(_OUR_KEYS.search(front))
    return {b"topic", b"seats"} <= {key.lower() for key in _OUR_KEYS.findall(front)}


def _holds_packet_further_down(text: bytes) -> bool:
    """Whether other text was put above a packet: all four keys stand between two `---` lines, outside a fence."""
    if b"seats" not in text.lower():
        return False
    keys, fence = set[bytes](), b""
    for line in _LEADING_COMMENTS.sub(b"", text).splitlines():
        if fence:
            fence = b"" if line.strip().startswith(fence) else fence
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif line.rstrip() == b"---":
            keys = set()
        elif key := _TOP_KEY.match(line):
            keys.add(key[1].lower())
            if len(keys) == 4:
                return True
    return False


def is_filed_adr(data: bytes) -> bool:
    """Whether it is an ADR that council filed, in any of its forms: it has a status, and a link to its packet."""
    return b"[decision packet](" in data and bool(_ADR_STATUS.search(data)) and bool(_ADR_SHAPE.search(data))


def is_record(name: str, data: bytes) -> bool:
    return name.lower().endswith(".md") and (is_packet(data) or is_filed_adr(data))
