"""One page of a PDF: its text, what was filled in or remarked on it, and how much of it is picture."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from councilkit.support.text import one_line, plain

# Typesetters join these letters, and nobody quotes them joined.
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_STAMP = re.compile(r"(?i)\bscanned (?:with|by|using)\b|camscanner")
_STAMP_CHARACTERS = 200  # a picture of a page may carry this much real text: a scanner's name, a date, a file number
_MARKUP = {"/Highlight": "highlighted", "/StrikeOut": "struck out", "/Underline": "underlined", "/Caret": "inserted"}
_NOT_TEXT = {"/FileAttachment": "attachment", "/Ink": "drawing", "/Stamp": "stamp", "/Sound": "recording"}
_HIDDEN, _PASSWORD = 2 | 32, 1 << 13  # an annotation's flags, and a field's


def entry(dictionary: Any, key: str) -> Any:
    """A dictionary's value with its reference followed, which pypdf's `get` does not do."""
    return dictionary[key] if isinstance(dictionary, dict) and key in dictionary else None


class Page:
    def __init__(self, page: Any) -> None:
        self.left_out: Counter[str] = Counter()
        self._owners = [(page, 1.0)]  # the page and the forms being drawn, each with the scale of its areas
        self._pictured = 0.0
        self._shapes = 0
        self._runs: list[tuple[float, float, str]] = []  # where each piece of text starts
        text = page.extract_text(
            visitor_operand_before=self._before, visitor_operand_after=self._after, visitor_text=self._run
        )
        self.text = plain(text).translate(_LIGATURES).strip()
        annotations = entry(page, "/Annots")
        annotations = [one.get_object() for one in annotations] if isinstance(annotations, list) else []
        self.additions = list(dict.fromkeys(line for one in annotations for line in self._annotation(one)))
        covered = self._pictured > abs(page.mediabox.width * page.mediabox.height) / 2
        if self.text:
            stamped = covered or bool(self._pictured and _STAMP.search(self.text))
            self.is_scan = stamped and len(self.text) < _STAMP_CHARACTERS
        else:
            self.is_scan = bool(self._pictured) or self._shapes > 100  # letters may be drawn as outlines

    def _before(self, operator: bytes, operands: Any, matrix: list[float], _: Any) -> None:
        self._shapes += operator in (b"c", b"l")
        if operator not in (b"Do", b"INLINE IMAGE"):
            return
        owner, scale = self._owners[-1]
        scale *= _area(matrix)
        drawn = None
        if operator == b"Do":
            drawn = entry(entry(entry(owner, "/Resources"), "/XObject"), operands[0]) if operands else None
            self._owners.append((drawn, scale * _area(entry(drawn, "/Matrix") or [1, 0, 0, 1])))
        if operator != b"Do" or entry(drawn, "/Subtype") == "/Image":
            self._pictured += scale
            self.left_out["picture"] += 1

    def _after(self, operator: bytes, *_: Any) -> None:
        if operator == b"Do" and len(self._owners) > 1:
            self._owners.pop()

    def _run(self, text: str, outer: list[float], inner: list[float], *_: Any) -> None:
        if text.strip() and len(self._owners) == 1:
            x, y = (inner[4] * outer[at] + inner[5] * outer[at + 2] + outer[at + 4] for at in (0, 1))
            self._runs.append((x, y, text))

    def _beside(self, annotation: Any) -> str:
        """The page's text on the lines that an annotation covers, up to its right edge."""
        box = entry(annotation, "/Rect")
        if not isinstance(box, list) or len(box) != 4:
            return ""
        left, bottom, right, top = (float(edge.get_object()) for edge in box)
        lines = (text for x, y, text in self._runs if x < max(left, right) and min(bottom, top) <= y < max(bottom, top))
        return one_line(" ".join(lines), 200).translate(_LIGATURES)

    def _annotation(self, annotation: Any) -> Iterator[str]:
        kind, flags = str(entry(annotation, "/Subtype")), entry(annotation, "/F")
        said = _text(entry(annotation, "/Contents")) or re.sub(r"<[^<>]*>", "", _text(entry(annotation, "/RC")))
        if kind in ("/Link", "/Popup"):
            return
        if isinstance(flags, int) and flags & _HIDDEN:
            self.left_out["hidden field or comment"] += bool(said or _inherited(annotation, "/V"))
        elif kind == "/Widget":
            yield from self._field(annotation)
        elif kind in _MARKUP or said:
            author = _text(entry(annotation, "/T"))
            lead = _MARKUP.get(kind, "comment") + (f" by {author}" if author else "")
            line = self._beside(annotation) if kind in _MARKUP else ""
            yield f"[{lead}" + (f', in "{line}"' if line else "") + f"] {said}".rstrip()
        if kind in _NOT_TEXT:
            self.left_out[_NOT_TEXT[kind]] += 1

    def _field(self, widget: Any) -> Iterator[str]:
        kind, value = _inherited(widget, "/FT"), _inherited(widget, "/V")
        if int(_inherited(widget, "/Ff") or 0) & _PASSWORD and kind == "/Tx":
            self.left_out["password field"] += bool(value)
            return
        if kind == "/Btn":
            state = _text(entry(widget, "/AS") or value).removeprefix("/")
            if state in ("", "Off"):
                return
            said = "ticked" if state in ("Yes", "On", "1") else state
        elif kind == "/Sig":
            said = "signed" if value else ""
        else:  # a choice may be stored as a code, and shown as a word
            pairs = [option.get_object() for option in _inherited(widget, "/Opt") or ()]
            words = {_text(pair[0]): _text(pair[-1]) for pair in pairs if isinstance(pair, list) and pair}
            chosen = map(_text, value if isinstance(value, list) else [value])
            said = ", ".join(words.get(code, code) for code in chosen)
        if said:
            name = _text(_inherited(widget, "/TU") or _inherited(widget, "/T")).rstrip(":")
            printed = self._beside(widget).rstrip(": _.")  # a field's own name is often `Text1`
            where = f', after "{printed}"' if printed and printed.casefold() != name.casefold() else ""
            yield f"[field{where}] {name}: {said}"


def _area(matrix: Any) -> float:
    return abs(float(matrix[0]) * float(matrix[3]) - float(matrix[1]) * float(matrix[2]))


def _inherited(field: Any, key: str) -> Any:
    for _ in range(32):  # parents may form a loop
        if field is None or entry(field, key) is not None:
            break
        field = entry(field, "/Parent")
    return entry(field, key)


def _text(value: Any) -> str:
    value = value.get_object() if hasattr(value, "get_object") else value
    value = value.get_data() if hasattr(value, "get_data") else value
    if isinstance(value, bytes):
        value = value.decode("utf-16" if value.startswith(b"\xfe\xff") else "utf-8", "replace")
    return one_line(str(value)) if isinstance(value, str | int | float) else ""
