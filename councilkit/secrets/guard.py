"""The secret guard: it finds and masks credentials in text."""

import re
from collections.abc import Iterable, Iterator
from operator import attrgetter

from councilkit.secrets.containers import encoded_texts
from councilkit.secrets.normalising import Normalised
from councilkit.secrets.shapes import find_credentials
from councilkit.secrets.values import SecretSpan, looks_random

MASK = "[secret removed]"
SHORTEST_KEY = 8  # a shorter one is a dummy for a local server, such as "ollama", and may be an ordinary word
# Longer dummies, which the manuals of local servers and proxies tell people to set.
_STOCK_KEYS = re.compile(
    r"anything|whatever|placeholder|lm-?studio|llama[.-]?cpp|not[_-]needed|(?:sk-)?no-key-required"
)

_SECRET_SETTING = re.compile(r"(?:key|token|secret|pass|pwd|salt)\w{0,40}+[\"']?[ \t]*+[:= ][ \t]*+(.+)", re.IGNORECASE)


class Guard:
    """Finds credentials by their shape, and by value the keys that it has been taught."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known: set[str] = set()
        self.learn(known)

    def learn(self, keys: Iterable[str]) -> set[str]:
        """Know these keys by value from now on. Returns those that are new."""
        stripped = {key.strip() for key in keys} - self._known
        new = {key for key in stripped if len(key) >= SHORTEST_KEY and not _STOCK_KEYS.fullmatch(key)}
        self._known |= new
        return new

    def learn_from(self, text: str) -> None:
        """Note the credentials in text that will be sent: a reply may repeat one with nothing around it to tell by."""
        for form in {text, Normalised(text).text, *(decoded for _, _, decoded in encoded_texts(text))}:
            for start, end, kind in find_credentials(form):
                value = form[start:end]
                lines = re.findall(r"[A-Za-z0-9/][A-Za-z0-9+/=]{15,}", value)
                self.learn(lines if kind == "a private key" else [value])

    def learn_from_key_file(self, text: str) -> None:
        """Note the values in a key file that will be sent. There, a value needs no special shape to be a secret."""
        self.learn(value.strip("\"', \t") for value in _SECRET_SETTING.findall(text))
        self.learn(word for word in re.findall(r"""[^\s"'=:,@]{8,}""", text) if looks_random(word))

    def first(self, text: str, after: int = 0) -> SecretSpan | None:
        """The first credential that ends after that place."""
        return min(
            (found for found in self._findings(text) if found.end > after), key=attrgetter("start"), default=None
        )

    def mask(self, text: str, lead: str = "") -> str:
        """The text with MASK for each credential. `lead` came just before it, and may end in `password:`."""
        whole = lead + text
        if len(whole) < SHORTEST_KEY:
            return text
        pieces, done = list[str](), len(lead)
        for start, end, _ in sorted(set(self._findings(whole))):
            if start >= done or (end > done and not pieces):
                pieces += [whole[done:start], MASK]
            done = max(done, end)
        return "".join([*pieces, whole[done:]])

    def mask_lines(self, lines: list[str]) -> list[str]:
        """Mask a file's lines and keep their number. They are judged together, since a private key spans many."""
        masked = self.mask("\n".join(lines)).split("\n")
        if len(masked) == len(lines):
            return masked
        untouched = set(masked)
        return [line if line in untouched else MASK for line in lines]

    def _findings(self, text: str) -> Iterator[SecretSpan]:
        # Both forms: what looks like a soft line break may be the end of a base64 value.
        yield from self._as_written(text)
        for start, end, decoded in encoded_texts(text):
            if found := next(self._as_written(decoded), None):
                yield SecretSpan(start, end, f"{found.kind}, in base64")
        if (plain := Normalised(text)).text != text:
            yield from (
                SecretSpan(*plain.original(start, end), kind) for start, end, kind in self._as_written(plain.text)
            )

    def _as_written(self, text: str) -> Iterator[SecretSpan]:
        for key in self._known:
            start = text.find(key)
            while start >= 0:
                yield SecretSpan(start, start + len(key), "one of your own keys")
                start = text.find(key, start + len(key))
        yield from find_credentials(text)
