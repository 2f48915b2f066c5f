"""A scan, read by the `ocr` extra."""

from io import BytesIO

from PIL import Image, ImageDraw, ImageFont


def test_a_scan_is_recognised_and_marked_as_such(council, provider):
    page, file = Image.new("L", (1240, 1754), "white"), BytesIO()
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(36)
    draw.text((120, 160), "The notice period is eleven weeks.", font=font)
    draw.text((120, 260), "Monthly price", font=font)
    draw.text((800, 260), "1,840 euros", font=font)
    page.save(file, "PDF", resolution=150)
    council.write("scan.pdf", file.getvalue())
    result = council.debate("--mode", "quick", "--context-files", "scan.pdf")
    assert result.code == 0, result.err
    read = "[recognised by OCR; it may hold errors]\nThe notice period is eleven weeks.\nMonthly price  1,840 euros\n"
    assert read in provider.requests[0].shared
    assert "1 page recognised by OCR (1)" in result.err
    assert "[`scan.pdf`](../scan.pdf) (1 page recognised by OCR (1))" in result.packet
