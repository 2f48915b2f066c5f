"""What the seats are shown."""

from dataclasses import dataclass

from councilkit.model.source import Image, Source


@dataclass
class Search:
    engine: str
    host: str
    query: str


@dataclass(kw_only=True)
class Brief:
    goal: str
    topic: str
    options: tuple[str, ...] = ()
    language: str = ""
    sources: tuple[Source, ...] = ()
    images: tuple[Image, ...] = ()
    left_out: tuple[str, ...] = ()  # each with its reason
    search: Search | None = None

    @property
    def piped(self) -> bool:
        return any(source.name == "standard input" for source in self.sources)
