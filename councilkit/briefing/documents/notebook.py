"""A Jupyter notebook: its cells and what they printed, without the data of its pictures."""

import json
import re
from collections import Counter
from typing import Any

from councilkit.briefing.documents import Reading, html

_INLINE_PICTURE = re.compile(r"data:image/[\w.+-]+;base64,[A-Za-z0-9+/=]+")
_STAND_IN = re.compile(r"<[\w.]+(?: object)?(?: at 0x\w+)?>|<Figure[^<>]*>")  # all that Python can say of an object


def read(text: str, name: str) -> Reading:
    notebook = json.loads(text)
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        raise ValueError("it has no cells, or is older than format 4")
    lines = []
    left_out: Counter[str] = Counter()
    for number, cell in enumerate(notebook["cells"], 1):
        source, inline = _INLINE_PICTURE.subn("picture", _joined(cell.get("source")))
        left_out["picture"] += inline + len(cell.get("attachments") or ())
        outputs = [shown for output in cell.get("outputs") or () if (shown := _output(output, name, left_out).rstrip())]
        if source.strip() or outputs:
            lines += [f"[cell {number}, {cell.get('cell_type', 'code')}]", source.rstrip()]
            lines += ["[output]", *outputs] if outputs else []
    return Reading("\n".join(lines), left_out)


def _joined(text: str | list[str] | None) -> str:
    return "".join(text or "")


def _output(output: dict[str, Any], name: str, left_out: Counter[str]) -> str:
    if output.get("output_type") == "error":
        return "\n".join(output.get("traceback") or [f"{output.get('ename')}: {output.get('evalue')}"])
    if "text" in output:  # a progress bar writes over its own line
        lines = _joined(output["text"]).split("\n")
        return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
    forms = output.get("data") or {}
    pictured = any(form.startswith("image/") for form in forms)
    left_out["picture"] += pictured
    plain = _joined(forms.get("text/plain"))
    if written := _joined(forms.get("text/markdown")):
        return written
    if plain and not _STAND_IN.fullmatch(plain.strip()):
        return plain
    if "text/html" in forms:
        page = html.read(_joined(forms["text/html"]), name)
        left_out.update(page.left_out)
        return page.text
    if "application/json" in forms:
        return json.dumps(forms["application/json"], ensure_ascii=False)
    if "text/latex" in forms:
        return _joined(forms["text/latex"])
    left_out["interactive output"] += not pictured and any(form != "text/plain" for form in forms)
    return plain
