"""The grammars that rules and outlines can use, and the files of each. ast-grep panics on any other name."""

import re
from posixpath import splitext

LANGUAGES = {
    "bash": "sh bash zsh bats",
    "c": "c h",
    "cpp": "cpp cc cxx c++ hpp hh hxx h",
    "csharp": "cs",
    "css": "css scss",
    "dart": "dart",
    "elixir": "ex exs",
    "go": "go",
    "haskell": "hs",
    "hcl": "hcl tf tfvars",
    "html": "html htm",
    "java": "java",
    "javascript": "js jsx mjs cjs",
    "json": "json",
    "kotlin": "kt kts",
    "lua": "lua",
    "nix": "nix",
    "php": "php",
    "python": "py pyi pyw",
    "ruby": "rb rake gemspec",
    "rust": "rs",
    "scala": "scala sc sbt",
    "solidity": "sol",
    "swift": "swift",
    "typescript": "ts mts cts tsx",
    "tsx": "tsx",
    "yaml": "yaml yml",
    "zig": "zig",
}
_BY_ENDING = {ending: language for language, endings in LANGUAGES.items() for ending in endings.split()}
_ALSO_CALLED = {"c#": "csharp", "golang": "go", "shell": "bash", "terraform": "hcl"}
_INTERPRETERS = {"bash": r"(?:ba|z|da)?sh", "javascript": "node", "python": r"python[\d.]*", "ruby": "ruby"}
# Outside a function, Go reads `fmt.Println(a)` as a conversion and C reads `gets(a)` as a declaration.
_IN_A_FUNCTION = {"go": "func _() {{\n_ = {}\n}}", "c": "void f() {{\nx = {};\n}}"}
_CALL = re.compile(r"(?s)[\w$.]+\(.*\)")


def call_in_context(language: str, code: str) -> str | None:
    """A bare call inside a function, where the language would misread it on its own."""
    code = code.strip().removesuffix(";")
    return _IN_A_FUNCTION[language].format(code) if language in _IN_A_FUNCTION and _CALL.fullmatch(code) else None


def language_named(typed: str) -> str | None:
    """The language that a typed name or file ending means, if any."""
    name = typed.strip().lower()
    if name in LANGUAGES:
        return name
    return _ALSO_CALLED.get(name) or next((known for known, ends in LANGUAGES.items() if name in ends.split()), None)


def grammar_for(language: str, path: str, start: bytes) -> str | None:
    """The grammar for a file in this language, or None if it is in another.

    A script with no ending is known by the `start` of its first line.
    """
    if ending := splitext(path)[1][1:].lower():
        return None if ending not in LANGUAGES[language].split() else "tsx" if ending == "tsx" else language
    interpreter = _INTERPRETERS.get(language)
    return language if interpreter and re.match(rf"#!.*\b{interpreter}\b".encode(), start) else None


def is_code(path: str) -> bool:
    return grammar_of(path) not in (None, "html", "json", "css")


def grammar_of(path: str, start: bytes = b"") -> str | None:
    """The grammar that reads a file, whatever its language."""
    if ending := splitext(path)[1][1:].lower():
        return _BY_ENDING.get(ending)
    return next((language for language in _INTERPRETERS if grammar_for(language, path, start)), None)
