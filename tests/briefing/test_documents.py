"""PDF and Word files, through the real command."""

import os
import struct
import zlib
from hashlib import sha256
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from docx import Document
from docx.oxml import parse_xml
from provider import ballot
from pypdf import PdfWriter

MB = 2**20
NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def shown(text):
    return b"BT /F 12 Tf 72 720 Td (%s) Tj ET" % text


def pdf(*contents, form=b""):
    """A page for each content stream. Any of them may draw the form, as /X."""

    def stream(data, more=b""):
        packed = zlib.compress(data, 1)
        return b"<</Length %d/Filter/FlateDecode%s>>stream\n%s\nendstream" % (len(packed), more, packed)

    font = b"/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/StandardEncoding>>>>"
    streams = list(dict.fromkeys(contents))
    page = b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<<%s/XObject<</X 3 0 R>>>>/Contents %d 0 R>>"
    kids = b" ".join(b"%d 0 R" % (4 + len(streams) + at) for at in range(len(contents)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count %d/Kids[%s]>>" % (len(contents), kids),
        stream(form, b"/Subtype/Form/BBox[0 0 612 792]/Resources<<%s>>" % font),
        *map(stream, streams),
        *(page % (font, 4 + streams.index(content)) for content in contents),
    ]
    data, table = b"%PDF-1.4\n", b"0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    size = len(objects) + 1
    return data + b"xref\n0 %d\n%strailer<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (
        size,
        table,
        size,
        len(data),
    )


def locked(password):
    writer, file = PdfWriter(clone_from=BytesIO(pdf(shown(b"Terms")))), BytesIO()
    writer.encrypt(password, "owner", algorithm="RC4-128")
    writer.write(file)
    return file.getvalue()


def saved(document):
    file = BytesIO()
    document.save(file)
    return file.getvalue()


def docx_of(body):
    """A Word file whose main part is these bytes."""
    file = BytesIO()
    with ZipFile(BytesIO(saved(Document()))) as blank, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name in blank.namelist():
            if name != "word/document.xml":
                archive.writestr(name, blank.read(name))
        archive.writestr("word/document.xml", body)
    return file.getvalue()


def understating_its_size():
    data = bytearray(docx_of(b" " * 60 * MB))
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, 1000)
    return bytes(data)


def test_a_pdf_comes_in_with_page_numbers_and_a_quote_gets_its_page(council, provider):
    data = pdf(shown(b"Prices are \256xed."), b"", b"/X Do", form=shown(b"Support ends in May."))
    council.write("Vendor Terms.PDF", data)
    provider.on(ballot(quotes=["Prices are fixed.", "Support ends in May."]), role="skeptic")
    result = council.debate("--mode", "panel", "--context-files", "Vendor Terms.PDF")
    assert "[page 1]\nPrices are fixed.\n" in provider.requests[0].shared
    assert "[page 3]\nSupport ends in May." in provider.requests[0].shared
    assert "1 page with no text (2)" in result.err
    assert "| Prices are fixed. | skeptic | [`Vendor Terms.PDF, page 1`](../Vendor%20Terms.PDF) |" in result.packet
    assert "| Support ends in May. | skeptic | [`Vendor Terms.PDF, page 3`](../Vendor%20Terms.PDF) |" in result.packet
    assert result.front["context"] == [{"path": "Vendor Terms.PDF", "sha256": sha256(data).hexdigest()}]


def test_a_pdf_is_known_without_its_suffix_and_opens_if_only_editing_is_locked(council, provider):
    council.write("download", locked(""))
    council.debate("--mode", "quick", "--context-files", "download,-", stdin=pdf(shown(b"Piped")))
    assert "download>>>\n[page 1]\nTerms" in provider.requests[0].shared
    assert "standard input>>>\n[page 1]\nPiped" in provider.requests[0].shared


def test_a_secret_in_a_pdf_is_refused_with_its_page(council):
    council.write("a.pdf", pdf(shown(b"Welcome"), shown(b"ghp_" + b"q7Zr" * 9)))
    result = council.debate("--context-files", "a.pdf")
    assert result.code == 2
    assert "a.pdf, page 2 holds what looks like a GitHub token" in result.err


def test_a_word_file_gives_what_its_reader_would_see_in_order(council, provider):
    document = Document()
    document.add_heading("Café plan")
    document.sections[0].header.paragraphs[0].text = "Draft"
    for box, text in zip(document.add_table(1, 2).rows[0].cells, ("Redis", "$40"), strict=True):
        box.text = text
    text_box = "<w:txbxContent><w:p><w:r><w:t>In a box</w:t></w:r></w:p></w:txbxContent>"
    edited = f"""<w:p {NAMESPACES}><w:r><w:t xml:space="preserve">Ship in </w:t></w:r>
        <w:del><w:r><w:delText>May</w:delText></w:r></w:del><w:moveFrom><w:r><w:t>Moved</w:t></w:r></w:moveFrom>
        <w:ins><w:r><w:t>June</w:t></w:r></w:ins><w:r><mc:AlternateContent>
        <mc:Choice>{text_box}</mc:Choice><mc:Fallback>{text_box}</mc:Fallback></mc:AlternateContent></w:r></w:p>"""
    document.add_paragraph("The end.")._p.addprevious(parse_xml(edited))
    document.add_picture(BytesIO(b"GIF89a\1\0\1\0" + b"\0" * 30))
    council.write("plan.docx", saved(document))
    result = council.debate("--mode", "quick", "--context-files", "plan.docx")
    expected = "Café plan\nRedis | $40\nShip in June\nIn a box\nThe end.\n[header]\nDraft"
    assert f"plan.docx>>>\n{expected}\n<<<end" in provider.requests[0].shared
    assert "plan.docx: 1 picture" in result.err


REFUSALS = {
    "scan.pdf": (lambda: pdf(b"", b"q Q"), "has no text; it may be a scan"),
    "locked.pdf": (lambda: locked("letmein"), "needs a password"),
    "cut.pdf": (lambda: pdf(shown(b"Terms"))[:200], "is not a readable PDF"),
    "page.pdf": (lambda: b"<html>Please sign in</html>", "is not a readable PDF"),
    "long.pdf": (lambda: pdf(*[shown(b"A")] * 1001), "has 1,001 pages; the limit is 1,000"),
    "dense.pdf": (lambda: pdf(b"q Q " * 3 * MB), "unpacks to more than the limit of 8 MB"),
    "bomb.pdf": (lambda: pdf(b"q Q " * 20 * MB), "unpacks to more than"),
    "repeated.pdf": (lambda: pdf(*[b"q Q " * MB] * 1000), "unpacks to more than the limit of 50 MB"),
    "forms.pdf": (lambda: pdf(b"/X Do " * 1000, form=b"q Q " * MB), "unpacks to more than the limit of 8 MB"),
    "empty.docx": (lambda: saved(Document()), "has no text"),
    "old.docx": (lambda: b"\xd0\xcf\x11\xe0" + b"\0" * 600, "is not a readable Word file"),
    "bomb.docx": (lambda: docx_of(b" " * 51 * MB), "unpacks to more than the limit of 50 MB"),
    "tags.docx": (lambda: docx_of(b"<w:p/>" * 2 * MB), "XML tags"),
    "lying.docx": (understating_its_size, "is not a readable Word file"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_a_document_that_cannot_be_read_is_refused_by_name(council, provider, name):
    make, cause = REFUSALS[name]
    council.write(name, make())
    result = council.debate("--context-files", name)
    assert (result.code, provider.requests) == (2, [])
    assert result.err.startswith(f"council: {name}")
    assert cause in result.err


@pytest.mark.slow
def test_a_pdf_may_have_1000_pages(council):
    council.write("long.pdf", pdf(*[shown(b"A")] * 1000))
    assert council.debate("--dry-run", "--context-files", "long.pdf").code == 0


@pytest.mark.parametrize("name", ["big.pdf", "big.docx"])
def test_a_document_over_50_mb_is_refused(council, name):
    os.truncate(council.write(name, b""), 50 * MB + 1)
    result = council.debate("--context-files", name)
    assert result.code == 2
    assert f"{name} is over the limit of 50 MB" in result.err


def test_a_line_range_of_a_document_is_refused(council):
    council.write("a.pdf", pdf(shown(b"Terms")))
    result = council.debate("--context-files", "a.pdf:1-2")
    assert result.code == 2
    assert "a line range works only on a text file" in result.err


def test_a_range_of_a_file_over_the_limit_is_told_how_to_send_a_part(council, provider):
    council.write("big.log", "line\n" * 600_000)

    refused = council.debate("--context-files", "big.log:1-100")

    assert "limit of 2 MB" in refused.err and "sed -n 1,100p FILE | council ... --context-files -" in refused.err
    assert provider.requests == []
