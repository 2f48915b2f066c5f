"""Recognising the text of scanned pages, on this machine. Needs the `ocr` extra, whose packages hold the models."""

import os
from collections.abc import Iterable
from functools import cache
from threading import Lock
from typing import Any

_LONGEST_SIDE = 2000  # pixels: about 170 to the inch on A4, and as much as the engine takes
_ONE_AT_A_TIME = Lock()  # PDFium is not thread-safe, and a server plans several runs at once


def recognise(data: bytes, indexes: Iterable[int]) -> dict[int, str]:
    """The text of these pages of a PDF."""
    from pypdfium2 import PdfDocument

    texts = {}
    with _ONE_AT_A_TIME, PdfDocument(data) as document:
        for index in indexes:
            page = document[index]
            picture = page.render(scale=_LONGEST_SIDE / max(page.get_size()), draw_annots=False).to_pil()
            found = _engine()(picture)
            texts[index] = _lines(zip(found.boxes, found.txts, strict=True)) if getattr(found, "txts", None) else ""
    return texts


@cache
def _engine() -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or ONNX Runtime reports its use to its maker; read when it is imported
    import onnxruntime
    from rapidocr import RapidOCR

    onnxruntime.disable_telemetry_events()
    return RapidOCR(params={"Global.log_level": "critical"})


def _lines(boxes: Iterable[tuple[Any, str]]) -> str:
    """The recognised pieces as text. Pieces at the same height share a line, so that a table keeps its rows."""
    rows: list[tuple[float, list[tuple[float, str]]]] = []  # how far down each reaches, and its pieces
    for corners, text in sorted(boxes, key=lambda box: box[0][:, 1].mean()):
        if not rows or corners[:, 1].mean() > rows[-1][0]:
            rows.append((corners[:, 1].max(), []))
        rows[-1][1].append((corners[:, 0].min(), text))
    return "\n".join("  ".join(text for _, text in sorted(pieces)) for _, pieces in rows)
