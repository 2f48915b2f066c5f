"""Knowing the files that council wrote, packets and their ADRs, from other Markdown."""

import re

_OPENS = re.compile(rb"(?:\xef\xbb\xbf)?\s*---")
_FRONT_ENDS = re.compile(rb"\n(?:---|## )")
_FORMAT = re.compile(rb"""(?i)[\r\n] *["']?format["']?[ \t]*:[ \t]*["']?\d+(?:\.0)?["'\s,]""")
_OUR_KEYS = re.compile(rb"""(?i)[\r\n] *["']?(status|topic|seats)["']?[ \t]*:""")


def is_packet(head: bytes) -> bool:
    """By its keys and not by parsing, so that a broken packet is reported and other Markdown is passed over."""
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16, as PowerShell saves it: not read, but not overlooked
        head = head[2:].replace(b"\0", b"")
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


def is_filed_adr(data: bytes) -> bool:
    """By the two things that an edited record must keep: its front matter, and its link to the packet."""
    return bool(_OPENS.match(data)) and b"[decision packet](" in data and b"\nstatus:" in data
