r"""Telling a backslash that a model typed from one that JSON means: `\times` is no tab, but `\nThen` is a new line."""

import re

BACKSLASH = "\ufffe"  # stands for a typed one while the JSON is read; Unicode keeps this code free for such use

_ESCAPE = r"""\\(?:["'\\/bfnrt]|u[0-9a-fA-F]{4})"""
_NO_ESCAPE = rf"(?!{_ESCAPE})\\"
_NAME = r"[\w$~.-]{0,80}[\w$]"
_FOLDERS = rf"(?:\\(?!n[^a-z]|n$|u[0-9a-fA-F]{{4}}){_NAME}(?:\ [A-Z(][\w()]{{0,30}}+(?=\\))*+)++"
_TYPED = re.compile(
    rf"""
      (?P<path>  # known for a path by its drive or by an escape that JSON lacks, and then `\new` is a folder too
        (?: \b[A-Za-z]:(?={_NO_ESCAPE}|\\[bfrt][a-z]|\\n[a-z]\w*+\\(?!n[^a-z])\w) | \\(?=\\\w++{_NO_ESCAPE}\w)
          | %[A-Z_]{{3,30}}+% | (?<=[\w.])(?={_NO_ESCAPE}[A-Za-z]\w) )
        {_FOLDERS} (?:\\(?="\s*+(?:[}}\]]|,\s*+["}}\]])))?
      )
    | (?P<pattern> \\b[\w|()?:+*.\[\]-]{{2,80}}+\\b
        | \^ (?![^\s"$]{{0,99}}?\\\\) (?=[^\s"$]{{0,99}}?{_NO_ESCAPE}) [^\s"$]{{1,100}}+ \$ )
    | \\[nt] (?:\\t(?!ext[a-z]*+\{{|heta|frac))++  # indentation
    | (?P<command>
        \\ (?: [bf](?=[a-z]{{2}}|{_NO_ESCAPE}) | r(?=[a-z]{{2}}|m\b) )
      | (?<=[+*}}])\\b
      | \\ (?= (?: t(?:imes|ext[a-z]*+(?=\{{)|heta|au|ilde|frac|riangle|anh|herefore) | n(?:eq|abla|otin|leq|geq) )
               (?![a-zA-Z]) )
      | {_NO_ESCAPE}
      )
    | {_ESCAPE}
    """,
    re.VERBOSE,
)
# Commands that are also a tab or a new line before an ordinary word count only inside a formula.
_FORMULA = re.compile(rf'\$(?!\s)[^$"]{{1,300}}+(?<!\s)\$(?!\d)|{BACKSLASH}[(\[][^"]{{1,300}}?{BACKSLASH}[)\]]')
_SHORT_COMMAND = re.compile(r"\\\\|(\\)(?=(?:to|top|tan|tag|text|nu|ne|ni|not|neg|nmid|bf|bm)(?![a-zA-Z.]))")


def mark_backslashes(text: str) -> str:
    """The text, at the same length, with `BACKSLASH` for each backslash that is meant as one."""
    if "\\" not in text:
        return text
    text = _TYPED.sub(lambda found: found[0].replace("\\", BACKSLASH) if found.lastgroup else found[0], text)
    return _FORMULA.sub(lambda found: _SHORT_COMMAND.sub(lambda m: BACKSLASH if m[1] else m[0], found[0]), text)
