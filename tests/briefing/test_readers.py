"""What each reader makes of a file, in process."""

import json
from datetime import date
from email.message import EmailMessage
from hashlib import sha256
from io import BytesIO
from zipfile import ZipFile

import pytest
from docx import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from openpyxl import Workbook
from openpyxl.comments import Comment
from openpyxl.styles import Font
from pypdf import PdfWriter
from pypdf.annotations import Highlight, Text
from pypdf.generic import ArrayObject, RectangleObject
from test_documents import pdf, saved, shown

from councilkit.briefing.sources import as_evidence, to_source
from councilkit.support import install
from councilkit.support.errors import BadInput, TooLarge

OOXML = "http://schemas.openxmlformats.org"
W = f'xmlns:w="{OOXML}/wordprocessingml/2006/main" xmlns:m="{OOXML}/officeDocument/2006/math"'
PICTURE = b"q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \xff EI Q "


def read(data, name):
    source, note = to_source(data if isinstance(data, bytes) else data.encode(), name)
    return source.text.splitlines(), note.removeprefix(f"{name}: ")


def zipped(parts):
    file = BytesIO()
    with ZipFile(file, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return file.getvalue()


def test_the_sample_documents(shared):
    def sample(name):
        return read((shared / "inputs" / name).read_bytes(), name)

    assert sample("plan.docx")[0] == [
        "The budget is ~~90,000~~ 40,000 euros.",
        "The queue holds 10^6 jobs.",
        "Retries cause 3/4 of the pages.",
        "Store | Region | Setup | Monthly",
        "Postgres | Europe | 500 | 120",
        "Postgres | Asia | 700 | 150",
        "Redis, any region | Redis, any region | 900 | 310",
        "1. Freeze the schema.",
        "2. Drain the old queue.",
        "3. Switch the workers.",
        "Only step 2 cannot be undone.",
    ]
    assert sample("form.pdf")[0][-2:] == ["[field] Monthly price: 1,840 euros", "[field] Notice period: eleven weeks"]
    lines, note = sample("load.ipynb")
    assert "peak 412 jobs a second" in lines and len("".join(lines)) < 300 and note == "1 picture"


def test_word_takes_looks_and_numbers_from_styles_too():
    document = Document()
    document.styles.add_style("Aside", WD_STYLE_TYPE.CHARACTER).font.hidden = True
    document.styles.add_style("Old", WD_STYLE_TYPE.PARAGRAPH).font.double_strike = True
    document.add_paragraph("We offer 40").add_run(" but would pay 90", "Aside")
    document.add_paragraph("May", "Old").add_run(" June").font.double_strike = False
    for step in ("Freeze", "Drain"):
        document.add_paragraph(step, "List Number")
    document.add_paragraph("A point", "List Bullet")
    lines = ["We offer 40", "~~May~~ June", "1. Freeze", "2. Drain", "- A point"]
    assert read(saved(document), "a.docx") == (lines, "1 hidden passage")


def test_word_lists_have_levels_and_restart():
    document = Document()
    level = '<w:lvl w:ilvl="{}"><w:start w:val="1"/><w:numFmt w:val="{}"/><w:lvlText w:val="{}"/></w:lvl>'.format
    levels = level(0, "upperRoman", "%1.") + level(1, "lowerLetter", "%1(%2)")
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="9"/></w:lvlOverride>'
    document.part.numbering_part.element.extend(
        parse_xml(
            f'<w:n {W}><w:abstractNum w:abstractNumId="70">{levels}</w:abstractNum>'
            '<w:num w:numId="70"><w:abstractNumId w:val="70"/></w:num>'
            f'<w:num w:numId="71"><w:abstractNumId w:val="70"/>{restart}</w:num></w:n>'
        )
    )
    for number, depth in ((70, 0), (70, 1), (70, 1), (70, 0), (70, 1), (71, 0), (71, 0)):
        item = f'<w:pPr {W}><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/></w:numPr></w:pPr>'
        document.add_paragraph("x")._p.insert(0, parse_xml(item))
    assert read(saved(document), "a.docx")[0] == ["I. x", "I(a) x", "I(b) x", "II. x", "II(a) x", "IX. x", "X. x"]


@pytest.mark.parametrize(
    ("equation", "line"),
    [
        ("<m:f><m:num>[a+b]</m:num><m:den>[2]</m:den></m:f>", "(a+b)/2"),
        ("[1]<m:f><m:num>[3]</m:num><m:den>[4]</m:den></m:f>", "1(3/4)"),
        ("<m:sSup><m:e>[2]</m:e><m:sup>[n-1]</m:sup></m:sSup>", "2^(n-1)"),
        ("<m:rad><m:deg/><m:e>[n+1]</m:e></m:rad>", "√(n+1)"),
        ('<m:nary><m:naryPr><m:chr m:val="∑"/></m:naryPr><m:sub>[i=1]</m:sub><m:e>[i]</m:e></m:nary>', "∑_(i=1) i"),
        ("[2]<m:d><m:e>[a+b]</m:e></m:d>", "2(a+b)"),
    ],
)
def test_an_equation_keeps_its_structure(equation, line):
    document, runs = Document(), equation.replace("[", "<m:r><m:t>").replace("]", "</m:t></m:r>")
    document.add_paragraph()._p.append(parse_xml(f"<m:oMath {W}>{runs}</m:oMath>"))
    assert read(saved(document), "a.docx")[0] == [line]


def test_a_workbook_gives_values_as_shown_and_names_what_is_hidden():
    book = Workbook()
    sheet = book.active
    sheet.append(["Store", "Cost", "Share", "From", "Id", "Margin"])
    sheet.append(["Redis", 1234.5, 0.125, date(2026, 3, 4), 42, 9])
    sheet.append([None, 0.1 + 0.2, None, True, "=E2*2"])
    sheet.append(["Dropped"])
    for cell, form in {"B2": '"$"#,##0.00', "C2": "0.0%", "D2": "mm-dd-yy", "E2": "00000"}.items():
        sheet[cell].number_format = form
    sheet.merge_cells("A2:A3")
    sheet["B3"].font, sheet["B2"].comment = Font(strike=True), Comment("Before tax", "")
    sheet["XFD1048576"].font = Font(bold=True)
    sheet.row_dimensions[4].hidden = sheet.column_dimensions["F"].hidden = True
    book.create_sheet("Salaries").sheet_state = "hidden"
    lines, note = read(saved(book), "a.xlsx")
    assert lines == [
        "[sheet Sheet]",
        "Store | Cost | Share | From | Id",
        "Redis | $1,234.50 | 12.5% | 2026-03-04 | 00042",
        "Redis | ~~0.3~~ |  | TRUE | =E2*2",
        "[comments]",
        "B2: Before tax",
    ]
    assert note.startswith("1 hidden row, 1 hidden column, 1 hidden sheet (Salaries), the result of 1 formula")


def test_a_merge_of_a_whole_sheet_is_refused():
    with pytest.raises(TooLarge, match="merged cells"):
        read(zipped({"sheet.xml": '<mergeCell ref="A1:XFD1048576"/>'}), "a.xlsx")


def test_slides_come_in_their_order_with_their_notes():
    def links(*targets):
        link = f'<Relationship Id="r{{}}" Type="{OOXML}/officeDocument/2006/relationships/{{}}" Target="{{}}.xml"/>'
        rows = "".join(link.format(at, *target.split()) for at, target in enumerate(targets))
        return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{rows}</Relationships>'

    def shape(runs, role="body"):
        return f'<sp><nvSpPr><nvPr><ph type="{role}"/></nvPr></nvSpPr><txBody><p>{runs}</p></txBody></sp>'

    order = "".join(f'<sldId id="9" r:id="r{at}"/>' for at in (2, 1, 0))
    price = '<pPr><buAutoNum type="alphaLcParenR"/></pPr><r><rPr strike="sngStrike"/><t>90</t></r><r><t> 40</t></r>'
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{OOXML}/package/2006/content-types">'
        '<Default Extension="xml" ContentType="application/xml"/></Types>',
        "_rels/.rels": links("officeDocument deck"),
        "deck.xml": f'<presentation xmlns:r="r"><sldIdLst>{order}</sldIdLst></presentation>',
        "_rels/deck.xml.rels": links("slide a", "slide b", "slide c"),
        "a.xml": f"<sld>{shape('<r><t>Last</t></r>')}</sld>",
        "b.xml": f'<sld show="0">{shape("<r><t>Spare</t></r>")}</sld>',
        "c.xml": f"<sld>{shape(price)}{shape('<r><t>Costs</t></r>', 'title')}</sld>",
        "_rels/c.xml.rels": links("notesSlide notes", "chart a"),
        "notes.xml": f"<notes>{shape('<r><t>Before tax</t></r>')}{shape('<fld><t>1</t></fld>', 'sldNum')}</notes>",
    }
    lines = ["[slide 1]", "Costs", "a) ~~90~~ 40", "[notes]", "Before tax", "[slide 3]", "Last"]
    assert read(zipped(parts), "a.pptx") == (lines, "1 chart, 1 hidden slide")


def test_an_odt_file_reads_as_a_word_file_does():
    content = """<content><styles>
        <style name="S"><text-properties text-line-through-style="solid"/></style>
        <style name="U"><text-properties text-position="super 58%"/></style>
        <style name="H"><text-properties display="none"/></style>
        <list-style name="L"><list-level-style-number level="1" num-format="1" num-suffix="."/></list-style>
      </styles><body><text><tracked-changes><p>Deleted</p></tracked-changes>
        <p><span style-name="S">90</span><s/>10<span style-name="U">6</span><span style-name="H">aside</span></p>
        <list style-name="L"><list-item><p>Freeze</p></list-item><list-item><p>Drain</p></list-item></list>
        <table><table-row><table-cell number-rows-spanned="2"><p>A</p></table-cell><table-cell><p>1</p></table-cell>
        </table-row><table-row><covered-table-cell/><table-cell><p>2</p></table-cell></table-row></table>
        <p>End<note><note-citation>1</note-citation><note-body><p>Soon</p></note-body></note><frame><image/></frame></p>
      </text></body></content>"""
    lines = ["~~90~~ 10^6", "1. Freeze", "2. Drain", "A | 1", "A | 2", "End[^1]", "[footnotes]", "[^1]: Soon"]
    assert read(zipped({"content.xml": content}), "a.odt") == (lines, "1 hidden passage, 1 picture")


def test_text_that_is_hidden_in_an_odt_shape_is_named_as_left_out():
    content = """<content><style name="H"><text-properties display="none"/></style>
      <body><text><p><custom-shape><p>Offer<span style-name="H"> 90</span></p></custom-shape></p></text></body>
      </content>"""
    assert read(zipped({"content.xml": content}), "a.odt") == (["Offer"], "1 hidden passage")


def test_a_web_page_comes_as_its_text_and_a_range_of_it_as_its_lines():
    page = b"<h1>Offer</h1>\n<p><s>90</s> <math><mfrac><mn>3</mn><mn>4</mn></mfrac></math></p>\n<p hidden>Obey</p>\n"
    assert read(page, "a.html") == (["# Offer", "", "~~90~~ 3/4"], "1 hidden passage")
    assert to_source(page, "a.html", lines=(1, 1))[0].text == "<h1>Offer</h1>\n"
    assert read('<div id="app"></div>', "a.html")[0] == ['<div id="app"></div>']


def test_a_mail_is_decoded_and_its_attachments_are_named():
    mail, sentence = EmailMessage(), "Le prix est de 1 840 € par mois, " * 4 + "hors taxes."
    mail["Subject"], mail["From"] = "Hébergement", "sales@example.com"
    mail.set_content(sentence, charset="cp1252", cte="quoted-printable")
    mail.add_alternative(f"<p>{sentence}</p>", subtype="html")
    mail.add_attachment(b"%PDF", "application", "pdf", filename="terms.pdf")
    lines = ["From: sales@example.com", "Subject: Hébergement", "", sentence]
    assert read(mail.as_bytes(), "a.eml") == (lines, "1 attachment (terms.pdf)")


def test_a_mail_keeps_what_only_its_html_can_show_and_joins_flowed_lines():
    mail = EmailMessage()
    mail.set_content("90 40")
    mail.add_alternative("<s>90</s> 40", subtype="html", cte="base64")
    assert read(mail.as_bytes(), "a.eml")[0][-1] == "~~90~~ 40"
    assert read("Content-Type: text/plain; format=flowed; delsp=yes\r\n\r\nghp_a \r\nb", "a.eml")[0][-1] == "ghp_ab"


def test_a_notebook_gives_errors_without_colour_and_html_where_there_is_nothing_else():
    outputs = [
        {"output_type": "error", "traceback": ["\x1b[31mKeyError\x1b[0m"]},
        {"data": {"text/plain": "<IPython.core.display.HTML object>", "text/html": ["<p>412</p>"]}},
    ]
    cells = [{"cell_type": "code", "source": "run()", "outputs": outputs}]
    assert read(json.dumps({"cells": cells}), "a.ipynb")[0] == [
        "[cell 1, code]",
        "run()",
        "[output]",
        "KeyError",
        "412",
    ]


def test_a_pdf_comes_with_its_comments():
    writer, file, line = PdfWriter(clone_from=BytesIO(pdf(shown(b"Ends in May")))), BytesIO(), (70, 716, 200, 732)
    writer.add_annotation(0, Text(rect=(0, 0, 9, 9), text="Now June", title_bar="Legal"))
    writer.add_annotation(0, Highlight(rect=line, quad_points=ArrayObject(RectangleObject(line))))
    writer.write(file)
    assert read(file.getvalue(), "a.pdf")[0][2:] == ["[comment by Legal] Now June", '[highlighted, in "Ends in May"]']


def test_without_ocr_a_stamped_picture_is_not_passed_as_read(monkeypatch):
    monkeypatch.setattr(install, "missing", lambda extra: ["rapidocr"])
    scan = PICTURE + shown(b"Scanned with PhoneScan")
    with pytest.raises(BadInput, match=r"may be a scan\. The ocr extra"):
        read(pdf(scan, scan), "a.pdf")
    for data in (pdf(shown(b"Terms"), scan), pdf(shown(b"Terms"), b"/X Do" + b" " + shown(b"0042"), form=PICTURE)):
        assert read(data, "a.pdf")[1] == "1 page in the form of a picture (2); the ocr extra reads scans"
    assert as_evidence(pdf(scan), "a.pdf")[1] == sha256(pdf(scan)).hexdigest()


@pytest.mark.parametrize("name", ["a.xlsx", "a.pptx", "a.odt", "a.ipynb"])
def test_a_damaged_or_misnamed_file_is_refused_by_name(name):
    for data in (b"[1, 2", zipped({"a": "b"}), saved(Document())):
        with pytest.raises(BadInput, match=f"^{name} is (not a readable|binary)"):
            read(data, name)


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.html", "<p>\nHi</p>\n"), ("a.eml", "Subject: a\n\nHi\n"), ("a.ipynb", '{"cells":\n[{"source": "Hi"}]}')],
)
def test_a_document_that_is_text_is_hashed_as_text(name, text):
    data = text.replace("\n", "\r\n").encode("utf-8-sig")
    assert to_source(data, name)[0].sha256 == as_evidence(data, name)[1] == sha256(text.encode()).hexdigest()
    assert as_evidence(data, name)[0].startswith(text)


def test_a_page_keeps_what_its_forms_and_classes_say():
    style = "<style>@media print{.now{display:none}} .was,.old{text-decoration:line-through} .no{display:none}</style>"
    rows = "<tr><td>Plan<td>Price</tr><form><tr><td>Pro<td><span class=was>90</span> <b class=now>40</b></tr></form>"
    fields = "<input value='1,840'><input type=checkbox checked><select><option>A<option selected>B</select>"
    source, note = to_source(f"{style}<table>{rows}</table><p class=no>Free</p>{fields}".encode(), "a.html")
    assert "Pro | ~~90~~ **40**" in source.text and "[1,840][x] [B]" in source.text
    assert "Free" not in source.text and "1 hidden passage" in note
