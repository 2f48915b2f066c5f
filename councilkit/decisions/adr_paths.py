"""The files and folders that an ADR's prose names, which are its scope where it declares none."""

import re
from collections.abc import Callable, Iterator, Sequence
from posixpath import join, normpath
from urllib.parse import unquote

_CODE = re.compile(r"`([^`\n]{1,200})`")
# A folder may be called `[id]`, `[[...rest]]` or `(shop)`; other brackets are the prose's own.
_PATH = re.compile(r"(?:[\w.*@%+$/\\-]|(?<=/)(?:\[\[?[\w.-]+\]\]?|\([\w.-]+\)(?=/))|(?<=[./])\{[\w,.-]+\})++")
_URL = re.compile(r"://[^)>`]*")
_MAY_BE_A_PATH = re.compile(r"[\w\])][/\\]|\.\w")
_SURELY_A_PATH = re.compile(r"\.?[\w-]+(?:/[\w.@*\[\]()-]+)*/(?:[\w.*-]*\.[A-Za-z]\w*|\*{1,2})?")
_BAD_GLOB = re.compile(r"[^/]\*\*|\*\*[^/]")
_LONGEST_PATH = 400


def named_paths(text: str, bases: Sequence[str], exists: Callable[[str], bool]) -> list[str]:
    """The paths that a text names, each from the first of `bases` that has it. A plain word counts only as code."""
    code = dict.fromkeys(_CODE.findall(text))
    paths = []
    for word in dict.fromkeys([*code, *_words(text)]):
        name = word.strip().replace("\\", "/").removeprefix("./")
        if not name.strip("./*") or "\0" in name or "://" in name or _BAD_GLOB.search(name):
            continue
        fixed = re.split(r"[*{]", name, maxsplit=1)[0]
        if fixed != name and not (fixed := fixed.rpartition("/")[0]):
            continue  # `*.md` or `**/*` is a manner of speaking more often than a place
        if (base := next((base for base in bases if exists(normpath(f"./{base}/{fixed}"))), None)) is not None:
            paths.append(normpath(join(base, name.lstrip("/"))))
        elif word in code and _SURELY_A_PATH.fullmatch(name) and "/../" not in name:  # since moved, or still to come
            paths.append(normpath(name))
    return list(dict.fromkeys(paths))


def _words(text: str) -> Iterator[str]:
    """The words that may be paths, without the emphasis, links and punctuation around them."""
    for chunk in filter(_MAY_BE_A_PATH.search, dict.fromkeys(text.split())):
        for word in _PATH.findall(_URL.sub(" ", chunk)):
            word = unquote(word).rstrip(".").replace("\\_", "_")
            if not word.startswith("**/"):
                word = word.lstrip("*")
            if not word.endswith(("/*", "/**")):
                word = word.rstrip("*.")
            if _MAY_BE_A_PATH.search(word) and len(word) <= _LONGEST_PATH:
                yield word
