"""What a Word file keeps apart from its text: the looks that styles give, and the numbers of its lists."""

import re
from typing import Any

from councilkit.briefing.documents.archive import attribute, find, value
from councilkit.briefing.documents.layout import label

_FORMS = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I", "decimalZero": "01"}


def _by(root: Any, kind: str, key: str) -> dict[str, Any]:
    """The children of that kind, by the value of that attribute."""
    return {} if root is None else {attribute(child, key): child for child in root.iterchildren("{*}" + kind)}


class Styles:
    def __init__(self, root: Any) -> None:
        self._styles = _by(root, "style", "styleId")
        self._settings: dict[tuple[str, str], Any] = {}

    def setting(self, style: str, path: str) -> Any:
        """The element at `path` in a style, or else in the nearest style that it is based on."""
        if (style, path) not in self._settings:
            found, name, seen = None, style, set()
            while found is None and name in self._styles and name not in seen:
                seen.add(name)
                found, name = find(self._styles[name], path), value(self._styles[name], "basedOn")
            self._settings[style, path] = found
        return self._settings[style, path]

    def look(self, run: Any, paragraph_style: str) -> str:
        """How a run of text is shown: `hidden`, a look that `marked` takes (such as `struck`), or "" if plain."""
        own = find(run, "rPr")
        run_style = value(own, "rStyle")

        def state(name: str) -> str:
            sources = find(own, name), *(self.setting(style, f"rPr/{name}") for style in (run_style, paragraph_style))
            said = next((attribute(source, "val", "on") for source in sources if source is not None), "")
            return "" if said in ("0", "false", "off", "baseline") else said

        if state("vanish"):
            return "hidden"
        return "struck" if state("strike") or state("dstrike") else state("vertAlign")


class Lists:
    """Works out the numbers and bullets of list items. It must be given the paragraphs in their order."""

    def __init__(self, root: Any, styles: Styles) -> None:
        self._styles = styles
        self._lists = _by(root, "num", "numId")
        self._designs = _by(root, "abstractNum", "abstractNumId")
        self._counts: dict[str, dict[int, int]] = {}  # lists of one design count on from each other
        self._begun: set[tuple[str, int]] = set()

    def label(self, paragraph: Any) -> str:
        style = value(paragraph, "pPr/pStyle")
        number, level = (
            value(paragraph, path) or attribute(self._styles.setting(style, path), "val")
            for path in ("pPr/numPr/numId", "pPr/numPr/ilvl")
        )
        if number not in self._lists:
            return ""
        design = value(self._lists[number], "abstractNumId")
        if linked := value(self._designs.get(design), "numStyleLink"):
            target = attribute(self._styles.setting(linked, "pPr/numPr/numId"), "val")
            design = value(self._lists.get(target), "abstractNumId")
        overrides = _by(self._lists[number], "lvlOverride", "ilvl")
        levels = _by(self._designs.get(design), "lvl", "ilvl")
        levels |= {at: own for at, override in overrides.items() if (own := find(override, "lvl")) is not None}
        level = level or next((at for at, form in levels.items() if style and value(form, "pStyle") == style), "0")
        if level not in levels:
            return ""
        counts = self._count(number, design, int(level), levels, value(overrides.get(level), "startOverride"))
        if value(levels[level], "numFmt") == "bullet":
            return "- "

        def shown(mark: re.Match[str]) -> str:
            at = int(mark[1]) - 1
            form = "" if find(levels[level], "isLgl") is not None else value(levels.get(str(at)), "numFmt")
            return "" if form == "none" else label(counts.get(at, 1), _FORMS.get(form, "1"))

        return re.sub(r"%([1-9])", shown, value(levels[level], "lvlText")[:100]) + " "

    def _count(self, number: str, design: str, level: int, levels: dict[str, Any], restart: str) -> dict[int, int]:
        counts = self._counts.setdefault(design, {})
        if restart and (number, level) not in self._begun:
            counts[level] = int(restart)
        elif level in counts:
            counts[level] += 1
        self._begun.add((number, level))
        for at in range(9):
            if at <= level:
                counts.setdefault(at, int(value(levels.get(str(at)), "start", "1")))
            elif level < int(value(levels.get(str(at)), "lvlRestart", "9")):
                counts.pop(at, None)
        return counts
