"""What an ADR's words mean: the names of its parts and of its statuses, in the languages that are read."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import dropwhile

UNKNOWN = "unknown"
ENDED = ("superseded", "deprecated")
SUPERSEDES = ("supersedes", "supercedes", "replaces", "obsoletes")

# English, French, German, Spanish, Portuguese, Italian, Dutch, Swedish, Norwegian, Danish, Polish, Russian, Japanese,
# Chinese and Korean. Case and accents do not count.
_LABELS = {
    "status": "status, state, adr status, decision status, current status, page status, status history, statut, état,"
    " zustand, estado, estatus, situação, stato, stan, статус, ステータス, 状態, 状态, 狀態, 상태",
    "date": "date, decision date, revdate, datum, fecha, data, dato, дата, 日付, 日期, 날짜",
    "decision": "decision, decisions, the decision, decision outcome, outcome, final decision, entscheidung, decisão,"
    " decisione, besluit, beslissing, beslut, beslutning, decyzja, решение, 決定, 決定事項, 决策, 决定, 결정",
    "proposal": "proposal, proposed solution, solution, what",  # where there is no section on the decision
    "context": "context, context and problem statement, background, problem, contexte, kontext, contexto",
    "about": "meta, metadata, meta data, author, authors, deciders, decision makers, owner, owners, team, tags,"
    " summary, table of contents, contents",
    "links": "links, more information, related, related decisions, related adrs, references, see also",
    "title": "title, titre, titel, título",
    "scope": "scope, files, paths, globs, applies to, appliesto",
    "supersedes": ", ".join(SUPERSEDES),
    "successor": "superseded by, superceded by, replaced by, obsoleted by, supersededby",
}
_STATUSES = {
    "accepted": "accepted, approved, adopted, decided, agreed, active, implemented, amended, final, ratified, done,"
    " in force, in effect, accepté, acceptée, approuvé, approuvée, adopté, adoptée, validé, validée, akzeptiert,"
    " angenommen, beschlossen, entschieden, aceptado, aceptada, aprobado, aprobada, aceito, aceita, aprovado, aprovada,"
    " accettato, accettata, approvato, approvata, geaccepteerd, aanvaard, accepterad, godkänd, akseptert, godkjent,"
    " godkendt, zaakceptowany, zaakceptowana, принято, принят,"
    " 承認, 承認済み,"
    " 採用, 已接受, 已采纳, 已通过, 승인, 승인됨, 채택",
    "proposed": "proposed, proposal, draft, pending, open, wip, review, in review, under review, in progress,"
    " in discussion, under discussion, on hold, deferred, postponed, proposé, proposée,"
    " brouillon, vorgeschlagen, entwurf, propuesto,"
    " propuesta, borrador, proposto, proposta, voorgesteld, föreslagen, foreslått, proponowany, предложено, черновик,"
    " 提案, 提案中, 提议, 草案, 제안, 제안됨",
    "rejected": "rejected, declined, withdrawn, abandoned, cancelled, canceled, rejeté, rejetée, refusé, refusée,"
    " abgelehnt, verworfen, rechazado, rechazada, rejeitado, rejeitada, rifiutato, rifiutata, afgewezen, avvisad,"
    " avvist, afvist, odrzucony, отклонено, 却下, 已拒绝, 거부됨",
    "superseded": "superseded, superceded, superseeded, replaced, remplacé, remplacée, ersetzt, abgelöst, reemplazado,"
    " reemplazada, sustituido, sustituida, substituído, substituída, sostituito, sostituita, vervangen, ersatt,"
    " erstattet, zastąpiony, заменено, 置き換え, 已取代, 已替代, 대체됨",
    "deprecated": "deprecated, obsolete, obsoleted, retired, reverted, archived, outdated, déprécié, dépréciée,"
    " veraltet, obsoleto, obsoleta, verouderd, устарело, 非推奨, 廃止, 已废弃, 已弃用, 폐기됨",
}
_ACCENT = re.compile("[\u0300-\u036f\u3099\u309a]")
_LETTERS = re.compile(r"[^\W\d_]+")
_UNSAID = re.compile(r"~~[^~]*~~|<(s|del|strike)>[^<]*</\1>|</?[a-z][^<>]*>|(?<!\w):[a-z_]+:|[*`]")
_LINK = re.compile(r"!?\[([^\[\]]*)\](?:\([^()]*\)|\[[^\[\]]*\])")
_FILE = re.compile(r"\w\.(?:md|rst|adoc)\b")
_SUBJECT = re.compile(
    r"(?i)^\W*(?:(?:note|warning|important|update)[\W\d]+)?"
    r"(?:this (?:adr|decision|record|document) (?:is|was|has been) (?:now |currently )?)?"
)
_CLAUSE = re.compile(r"[,;(]|\. | [-–—] |→|->")
_JOINING = frozenset(["but", "and", "then", "later", "now", "since"])
_BY = frozenset(["by", "par", "durch", "por", "da", "door", "av", "af"])
_WHEN = frozenset(["on", "in", "as", "since", "le", "am"])
_BESIDE_A_STATUS = frozenset(["amended by", "proposed by", "implemented by", "implemented in"])
_DOUBT = re.compile(r"(?i)^[\W\d]*\w+\s*(?:\?|[|/]\s*[^\W\d]|(?:or|if|once|when|unless)\b)")
_IN_PART = re.compile(
    r"(?i)\b(?:in parts?|part(?:ial)?ly|partial(?! \w)|partiellement|en partie|teilweise|parcialmente)\b"
)
_LIMITED = re.compile(r"(?i)\bby (?:\S+ )?\S*\d\S* (?:for|regarding|as to|on the|only|except|where|with respect)\b")
_BY_NOTHING = re.compile(
    r"(?i)\bby\W*(?:n/?a|no(?:ne|thing|body)?(?: yet)?|tb[ad]|.*(?:xxx|nnn).*)?\W*$"
)  # a blank form
WAS = re.compile(r"(?i)superseded by .*? \(was ((?:[^()]|\([^()]*\))*+|.*)\)")  # as superseding writes it


def _unaccented(text: str) -> str:
    return text if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text))


def _words(text: str) -> list[str]:
    return _LETTERS.findall(_unaccented(text).lower())


def _meanings(table: dict[str, str]) -> dict[str, str]:
    return {word: meaning for meaning, words in table.items() for word in _unaccented(words).split(", ")}


_LABEL, _STATUS = _meanings(_LABELS), _meanings(_STATUSES)


@lru_cache(maxsize=1024)
def label_of(name: str) -> str | None:
    """The part of a record that a heading, a key or a label names. `Estado (Status)` goes by its first name."""
    return _LABEL.get(" ".join(_words(re.split(r"[(/{]", name[:80])[0])))


def _opening(words: list[str]) -> tuple[str | None, list[str]]:
    """The status with which these words begin, and the words after it."""
    for length in (2, 1):
        if status := _STATUS.get(" ".join(words[:length])):
            return status, words[length:]
    return None, words


@lru_cache(maxsize=1024)
def is_bare(text: str) -> bool:
    """Whether it is a status and, but for a date, nothing else."""
    status, rest = _opening(_words(text))
    return bool(status) and rest in ([], ["on"])


@lru_cache(maxsize=1024)
def status_in(text: str, *, labelled: bool = True) -> str:
    """The status that a statement gives. Only a `labelled` one may go on in prose: "Accepted with changes"."""
    if WAS.match(text):
        return "superseded"
    text = _LINK.sub(lambda link: link[1] if is_bare(link[1]) else "0", _UNSAID.sub(" ", text))
    words = ["0" if _FILE.search(word) else word for word in text.split()]  # a file's name may hold any word
    text, said = _SUBJECT.sub("", " ".join(words).replace("_", " ")), list[str]()
    clauses = [clause for clause in _CLAUSE.split(text) if _LETTERS.search(clause)]
    for at, clause in enumerate(clauses):
        words = _words(_IN_PART.sub("", clause))
        status, rest = _opening(list(dropwhile(_JOINING.__contains__, words)) if at else words)
        is_labelled = labelled and not at
        if not is_labelled and " ".join(words[:2]) in _BESIDE_A_STATUS:
            continue
        if status and (is_labelled or not rest or _states(clause, status, rest)):
            if _DOUBT.match(clause):
                return UNKNOWN
            limited = _IN_PART.search(text) or ("accepted" in said and _LIMITED.search(clause))
            said.append("accepted" if status in ENDED and limited else status)  # the rest of it still holds
        elif not at:
            return UNKNOWN
    is_history = "→" in text or "->" in text or (said == ["proposed", "accepted"] and re.search(r"\d{4}", text))
    return said[-1] if said and is_history else outcome(said)


def _states(clause: str, status: str, rest: list[str]) -> bool:
    """Whether the words after a status word say when or by what, as against "Replaced by hand each year"."""
    if _BY_NOTHING.search(clause):
        return False
    if rest[0] in _BY:
        return status not in ENDED or bool(re.search(r"(?i)\d|\badr\b|\bsuper", clause))
    return rest[0] in _WHEN and bool(re.search(r"\d{4}|in favou?r of", clause) or rest[1:] == [])


def outcome(statuses: Iterable[str]) -> str:
    """The one status that several come to. An ending wins, and a template's list of choices gives unknown."""
    said = set(statuses)
    if len(said) == 1:
        return said.pop()
    if "rejected" in said or len(said) > 3 or {*ENDED, "accepted"} <= said:
        return "rejected" if said == {"proposed", "rejected"} else UNKNOWN
    return next((status for status in ENDED if status in said), UNKNOWN)
