"""One piece of evidence."""

from dataclasses import dataclass, field

from councilkit.model.tokens import tokens


@dataclass(frozen=True)
class Attachment:
    """A document or image that is not on disk. Unless it `is_text`, its name's ending says how to read it."""

    name: str
    data: bytes = field(repr=False)
    is_text: bool = False


@dataclass(kw_only=True)
class Source:
    """One piece of evidence. Only a file inside the repository has a `path`, and can be checked later."""

    name: str
    kind: str  # text, note, diff, search, decisions, governing, drafted, or a kind of document
    text: str = field(repr=False)
    sha256: str
    path: str | None = None
    lines: tuple[int, int] | None = None
    remark: str = ""  # how its text was got, where a reader should know: "cp1252", "recognised by OCR"
    paged: bool = False  # form feeds part its pages

    @property
    def label(self) -> str:
        return f"{self.name}:{self.lines[0]}-{self.lines[1]}" if self.lines else self.name

    @property
    def tokens(self) -> int:
        return tokens(self.text)


@dataclass(kw_only=True)
class Image:
    name: str
    media_type: str
    data: bytes = field(repr=False)
    sha256: str
    path: str | None = None
