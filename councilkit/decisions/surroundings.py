"""What a seat that drafts rules is told about the code: paths, and which files hold the decision's own terms.

No file's content is sent, and no other tool's rule file is even named.
"""

import re
from collections.abc import Sequence
from functools import cached_property

import re2

from councilkit.decisions.decisions import Decisions
from councilkit.decisions.enforcing import files_of
from councilkit.decisions.scope import covered
from councilkit.repository.map import by_likelihood, draw
from councilkit.repository.sending import SendRules
from councilkit.repository.worktree import WorkTree
from councilkit.support.text import count

MAP_TOKENS = 3000
_MOST_TERMS = 80
_FILES_FOR_A_TERM = 8
_MOST_SEARCHED = 5000  # files, for one decision
_SEARCHED_BYTES = 2**19  # of each
_PATH = re.compile(r"\S*\*\S*|[\w./-]*/(?:[\w.-]+\.\w+)?")  # the map shows those
_RULE_FILE = re.compile(r"(?i)\.rules\.\w+$")


class Surroundings:
    def __init__(self, decisions: Decisions) -> None:
        self._decisions, self._root = decisions, decisions.library.root
        self.read, self._sending = WorkTree(self._root).read, SendRules(self._root)

    @cached_property
    def checked(self) -> list[str]:
        """The files that rules are held against, sorted. Decisions quote what they forbid, so they are left out."""
        library = self._decisions.library
        records = {*(packet.name for packet in library.all()[0]), *library.adr_names()}
        return [name for name in files_of(WorkTree(self._root)) if name not in records]

    @cached_property
    def _named(self) -> list[str]:
        return [name for name in self.checked if not (_RULE_FILE.search(name) or self._sending.why_not(name))]

    def in_scope(self, scope: Sequence[str]) -> list[str]:
        return covered(scope, self._named) if scope else self._named

    def map(self, paths: Sequence[str], title: str) -> str:
        return draw(by_likelihood(paths, title), self._root, MAP_TOKENS) if paths else ""

    def where_terms_are(self, text: str, paths: Sequence[str]) -> str:
        """For each term that the decision writes as code, the files that hold it. They show where it is allowed."""
        spans = re.findall(r"`([^`\n]{3,80})`", re.sub(r"(?ms)^\s*```.*?^\s*```", "", text))
        spans = [span for span in spans if not _PATH.fullmatch(span)]
        terms = list(dict.fromkeys(re.sub(r"(?<=\w)\(.*", "(", span) for span in spans))[:_MOST_TERMS]
        if not (terms and paths) or len(paths) > _MOST_SEARCHED:
            return ""
        search, holding = re2.Set.SearchSet(), [list[str]() for _ in terms]
        for term in terms:
            search.Add(re2.escape(term.encode(errors="replace")))
        search.Compile()
        for name in paths:
            data = self.read(name, _SEARCHED_BYTES) or b""
            present = search.Match(data)
            if present and not (self._sending.why_not(name, data) or (self._root / name).is_symlink()):
                for at in present:
                    holding[at].append(name)
        lines = []
        for term, names in zip(terms, holding, strict=True):
            few = ": " + ", ".join(names) if 0 < len(names) <= _FILES_FOR_A_TERM else ""
            lines.append(f"`{term}` is in {count(len(names), 'file')}{few}")
        return "\n".join(lines)
