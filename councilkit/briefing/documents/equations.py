"""An equation on one line, with its structure: `(a+b)/2`, `x^2`, `√(n+1)`."""

from typing import Any

from councilkit.briefing.documents.archive import attribute, find, tag, value
from councilkit.briefing.documents.layout import grouped, marked


def from_omml(element: Any) -> str:
    """An equation in Office's notation, as plain text."""
    if element is None or (kind := tag(element)).endswith("Pr") or kind in ("del", "moveFrom"):
        return ""

    def part(name: str) -> str:
        return from_omml(find(element, name))

    def each(name: str) -> list[str]:
        return [from_omml(child) for child in element.iterchildren("{*}" + name)]

    def scripts() -> str:
        return marked("subscript", part("sub")) + marked("superscript", part("sup"))

    match kind:
        case "t":
            return element.text or ""
        case "f" if value(element, "fPr/type") == "noBar":
            return f"{part('num')}; {part('den')}"
        case "f":
            return _fraction(element, part("num"), part("den"))
        case "sSub" | "sSup" | "sSubSup":
            return _apart(element, _base(part("e")) + scripts())
        case "sPre":
            return f"{scripts()} {part('e')}"
        case "rad":
            return _root(part("e"), part("deg"))
        case "nary":
            return f"{value(element, 'naryPr/chr', '∫')}{scripts()} {part('e')}"
        case "d":
            inside = value(element, "dPr/sepChr", "|").join(each("e"))
            return value(element, "dPr/begChr", "(") + inside + value(element, "dPr/endChr", ")")
        case "func":
            return f"{part('fName')} {grouped(part('e'))}"
        case "limLow" | "limUpp":
            return part("e") + marked("subscript" if kind == "limLow" else "superscript", part("lim"))
        case "acc":
            return _base(part("e")) + value(element, "accPr/chr", "\u0302")
        case "bar":
            return f"bar({part('e')})"
        case "m":
            return f"[{'; '.join(each('mr'))}]"
        case "mr":
            return ", ".join(each("e"))
        case "eqArr":
            return "; ".join(each("e"))
    return "".join(map(from_omml, element.iterchildren("*")))


def from_mathml(element: Any) -> str:
    """An equation in MathML, the notation of the web and of OpenDocument, as plain text."""
    if tag(element).startswith("annotation"):
        return ""
    parts = [from_mathml(child) for child in element.iterchildren("*")]
    match tag(element), parts:
        case "mfrac", [above, below]:
            return _fraction(element, above, below)
        case "msup" | "mover", [base, above]:
            return _apart(element, _base(base) + marked("superscript", above))
        case "msub" | "munder", [base, below]:
            return _apart(element, _base(base) + marked("subscript", below))
        case "msubsup" | "munderover", [base, below, above]:
            return _apart(element, _base(base) + marked("subscript", below) + marked("superscript", above))
        case "msqrt", _:
            return _root("".join(parts), "")
        case "mroot", [base, degree]:
            return _root(base, degree)
        case "mfenced", _:
            return attribute(element, "open", "(") + ", ".join(parts) + attribute(element, "close", ")")
        case "mtable", _:
            return f"[{'; '.join(parts)}]"
        case "mtr", _:
            return ", ".join(parts)
    return (element.text or "").strip() + "".join(parts)


def _fraction(element: Any, above: str, below: str) -> str:
    """A fraction as `a/b`, in brackets if anything stands next to it, so that 1¾ does not become 13/4."""
    text = f"{grouped(above)}/{grouped(below)}"
    neighbours = (element.getprevious(), element.getnext())
    return f"({text})" if any(one is not None and not tag(one).endswith("Pr") for one in neighbours) else text


def _apart(element: Any, text: str) -> str:
    """The text, with a space after it if a letter or digit comes next, which would run into a power or an index."""
    following = element.getnext()
    return text + " " if following is not None and "".join(following.itertext()).strip()[:1].isalnum() else text


def _base(term: str) -> str:
    return grouped(term.strip()) if term.strip() else ""


def _root(term: str, degree: str) -> str:
    return f"({term})^(1/{grouped(degree)})" if degree else f"√({term})"
