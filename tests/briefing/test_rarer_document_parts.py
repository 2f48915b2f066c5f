"""Notes, form fields, formulas and limits in documents."""

from io import BytesIO

import pytest
from docx import Document
from docx.oxml import parse_xml
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, read_object
from test_documents import pdf, saved, shown
from test_readers import W, read, zipped

from councilkit.briefing.documents import pdf as pdf_reader
from councilkit.support.errors import TooLarge


def test_word_shows_signs_ticks_and_the_marks_of_notes():
    document = Document()
    parts = (
        '<w:checkBox><w:checked/></w:checkBox><w:t>p99</w:t><w:sym w:font="Symbol" w:char="F0A3"/><w:t>5</w:t>'
        '<w:footnoteReference w:id="2"/><w:br/><w:sym w:font="Webdings" w:char="F021"/>'
    )
    document.add_paragraph()._p.append(parse_xml(f"<w:r {W}>{parts}</w:r>"))
    assert read(saved(document), "a.docx") == (["☒p99≤5[^2]", "[symbol]"], "1 symbol")


def test_an_odt_file_has_numbered_headings_nested_lists_comments_and_a_header():
    level = '<level level="{0}" display-levels="{0}" num-format="1" num-suffix="."/>'.format
    styles = f"""<styles><outline-style>{level(1)}</outline-style>
      <list-style name="L">{level(1)}{level(2)}</list-style>
      <master-styles><page><header><p>Draft</p></header></page></master-styles></styles>"""
    content = """<content><body><text><h outline-level="1">Plan</h><section display="none"><p>Aside</p></section>
      <list style-name="L"><list-item><p>Freeze</p><list><list-item><p>Schema</p></list-item></list></list-item></list>
      <p>Soon<annotation><creator>Legal</creator><p>When?</p></annotation></p></text></body></content>"""
    lines = ["1. Plan", "1. Freeze", "1.1. Schema", "Soon", "[comments]", "Legal: When?", "[header]", "Draft"]
    assert read(zipped({"content.xml": content, "styles.xml": styles}), "a.odt") == (lines, "1 hidden passage")


@pytest.mark.parametrize(
    ("markup", "line"),
    [
        ("<math><msubsup><mi>x</mi><mn>1</mn><mn>2</mn></msubsup></math>", "x_1^2"),
        ("<math><mroot><mi>n</mi><mn>3</mn></mroot><annotation>tex</annotation></math>", "(n)^(1/3)"),
        (
            "<math><mtable><mtr><mn>1</mn><mn>2</mn></mtr><mtr><mn>3</mn><mn>4</mn></mtr></mtable></math>",
            "[1, 2; 3, 4]",
        ),
        ("10<sup>6</sup> of CO<sub>2</sub> <img alt=Trend>", "10^6 of CO_2 [picture: Trend]"),
        ("<p style='text-decoration: line-through'>90</p>", "~~90~~"),
        ("<table style='text-decoration: line-through'><tr><td>Pro<td>90</table>", "~~Pro~~ | ~~90~~"),
    ],
)
def test_a_web_page_keeps_formulas_and_looks(markup, line):
    assert read(markup, "a.html")[0] == [line]


def test_a_pdf_form_shows_its_ticks_but_no_password_or_hidden_field():
    writer, file = PdfWriter(clone_from=BytesIO(pdf(shown(b"Order")))), BytesIO()
    for field in (
        b"/FT /Btn /T (Renew) /AS /Yes",
        b"/FT /Btn /T (Cancel) /AS /Off",
        b"/FT /Tx /T (Pin) /Ff 8192 /V (4711)",
        b"/FT /Tx /T (Floor) /F 2 /V (90)",
    ):
        writer.add_annotation(0, DictionaryObject(read_object(BytesIO(b"<< /Subtype /Widget %s >>" % field), None)))
    writer.write(file)
    lines = ["[page 1]", "Order", "[field] Renew: ticked"]
    assert read(file.getvalue(), "a.pdf") == (lines, "1 password field, 1 hidden field or comment")


def test_a_document_that_makes_much_text_is_refused(monkeypatch):
    with pytest.raises(TooLarge, match=r"a\.html holds more than the limit of 4 MB"):
        read(f"<table><tr><td colspan=999>{'word ' * 1000}</table>", "a.html")
    monkeypatch.setattr(pdf_reader, "MAX_TOTAL_BYTES", 3)
    with pytest.raises(TooLarge, match=r"a\.pdf holds more than the limit"):
        read(pdf(shown(b"Terms")), "a.pdf")
