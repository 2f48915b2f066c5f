"""Why an experiment that passes before a change and fails after it may still show no fault."""

import posixpath
import re
from collections.abc import Collection

from councilkit.briefing.hits import whole_word
from councilkit.experiments.copies import CopiedFile, Copy
from councilkit.model.experiments import Probe, Ran

_CODE = re.compile(r"\.(?:py|[cm]?[jt]sx?|rb|php|pl|lua|sh|go|rs|java|kt|c|cc|cpp|h|hpp)$")
_EXITS = {124: "it timed out", 126: "its command could not be run", 127: "its command was not found"}
_EXITS |= {137: "it was killed", 153: "it reached the limit on disk space"}
_STARVED = re.compile(
    r"\bMemoryError\b|out of memory|Cannot allocate memory|No space left on device|File too large|[Cc]annot fork"
    r"|can't start new thread|Resource temporarily unavailable|Too many open files"
)
_CONFINED = re.compile(
    r"Network is unreachable|failure in name resolution|Read-only file system|\b(?:EAI_AGAIN|EROFS)\b"
)
_MISSING = re.compile(
    r"""(?:cannot\ import\ name|No\ module\ named|(?<!'NoneType'\ object\ )has\ no\ attribute|NameError:\ name
        |unexpected\ keyword\ argument|Cannot\ find\ module|provide\ an\ export\ named|No\ such\ file\ or\ directory:)
        \ '([^'\n]+)'
      | ([\w$]+)\ is\ not\ a\ (?:function|constructor)
      | (\w+)\(\)\ (?:takes|missing)\ [^\n]*argument""",
    re.VERBOSE,
)
_FRAME = re.compile(r'(?m)^ *File "([^"\n]+)", line \d+|^([\w./-]+\.py):\d+: ')
_TEXT_TOOLS = r"(?:[ef]?grep|rg|cat|head|tail|sed|awk|wc|diff|cmp|test|\[|ls|find|stat|\w+sum)"
_READS = re.compile(rf"\bopen\(|read_text|read_bytes|readFile|(?<![\w./-]){_TEXT_TOOLS} ")
_ONLY_TEXT = re.compile(rf"[\s!(]*(?:{_TEXT_TOOLS}|echo|exit|true|false|cd)(?:\s|$)")
_QUOTED = re.compile(r"""'[^']*'|"(?:[^"\\]|\\.)*\"""")
RAN = "/dev/shm/ran"
READS_SOURCE = "it reads the source in place of running it"


def _changed_names(before: Copy, after: Copy) -> list[str]:
    return sorted(name for name in before.keys() | after.keys() if before.get(name) != after.get(name))


def doubt_of(probe: Probe, failed: Ran, before: Copy, after: Copy) -> str:
    """The cause that can be read from the probe and from how it failed, if there is one."""
    changed, text = _changed_names(before, after), "\n".join([probe.command, *(text for _, text in probe.files)])
    if replaced := [name for name, _ in probe.files if name in before or name in after]:
        return f"it replaces {replaced[0]}"
    if failed.exit in _EXITS:
        return _EXITS[failed.exit]
    if _STARVED.search(failed.output):
        return "it ran into a limit"
    if _CONFINED.search(failed.output):
        return "it needs what the sandbox withholds"
    if name := _removed_name(probe, text, failed.output, before, after):
        return f"it uses `{name}`, which the change removed or declared anew"
    return READS_SOURCE if _reads_source(probe, text, changed) else ""


def spoiled(before: Copy, after: Copy) -> Copy:
    """Each changed file of code as it was before, under a line that stops whatever runs it.

    A probe that still passes on these has never run them, so it told the two sides apart by their text. Python also
    leaves the file RAN, since a probe may well pass when a program that it starts says nothing.
    """
    copy = {}
    for name in filter(_CODE.search, _changed_names(before, after)):
        if not (file := before.get(name) or CopiedFile(b"")).is_link:
            line = f"open({RAN!r}, 'w'); raise SystemExit(1)\n" if name.endswith(".py") else ")(\n"
            copy[name] = file._replace(data=line.encode() + file.data.replace(b"from __future__", b"# from __future__"))
    return copy


def _removed_name(probe: Probe, text: str, output: str, before: Copy, after: Copy) -> str:
    """A name that the probe itself asked for in vain. If the project's own code did, that is a fault."""
    frames = [one or other for one, other in _FRAME.findall(output)]
    own = {"<string>", "<stdin>", *(posixpath.normpath(name) for name, _ in probe.files)}
    frames = [frame for frame in map(posixpath.normpath, frames) if frame in own or not frame.startswith(("/", "<"))]
    if frames and frames[-1] not in own:
        return ""
    for found in _MISSING.finditer(output):
        said = next(filter(None, found.groups()))
        for name in (said, re.split(r"[./]", said)[-1]):
            word = whole_word(name)
            if name and word.search(text) and _is_taken_away(word, before, after):
                return name
        if re.match(r"cannot import|No module|Cannot find", found[0]):
            return said
    return ""


def _is_taken_away(word: re.Pattern[str], before: Copy, after: Copy) -> bool:
    """Whether the change takes away a line, or a file, that has the word."""
    for name, old in before.items():
        if (new := after.get(name)) != old:
            gone = set(old.data.splitlines()) - set(new.data.splitlines() if new else ())
            if any(word.search(line.decode(errors="replace")) for line in gone) or (not new and word.search(name)):
                return True
    return False


def _reads_source(probe: Probe, text: str, changed: Collection[str]) -> bool:
    steps = re.split(r"&&|\|\||[;|\n]", _QUOTED.sub("''", probe.command))
    if all(_ONLY_TEXT.match(step) for step in steps if step.strip()):
        return True
    if re.search(r"\bgetsource(?:lines)?\(|\.co_(?:code|consts|names)\b|(?:open|Path)\([\w.]+\.__file__\)", text):
        return True
    code = [name for name in changed if _CODE.search(name)]
    steps = re.split(r"&&|\|\||[|\n]", text)
    return any(_READS.search(step) and name in step for step in steps for name in code)
