import datetime
import io
import random
import subprocess
import sys
import zipfile

import docx
import openpyxl
import pptx
import pypdf
import pytest
import xlsxwriter
from docx.oxml import parse_xml
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject, TextStringObject

from delegate_verify import limits
from delegate_verify.errors import InputError, UndecidableError
from delegate_verify.support.office import Document, read_document, text_of
from tests.core.scene import codes

NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
SHEET = "xl/worksheets/sheet1.xml"
TREES = [["name", "height"], ["Alder", 12], ["Birch", 9], ["Alder", 7]]
SCAN = "BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"
PASSED, UNDECIDED = ("success", []), ("partial", [])


def saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def word(*paragraphs):
    """A paragraph is a heading if it starts with `# `, and markup if it starts with `<`."""
    document = docx.Document()
    for text in paragraphs:
        if text.startswith("<"):
            document.element.body[-1].addprevious(parse_xml(f"<w:p {NAMESPACES}>{text}</w:p>"))
        else:
            document.add_paragraph(text.removeprefix("# "), "Heading 1" if text.startswith("# ") else None)
    return saved(document.save)


def workbook(rows=TREES, merge=(), **others):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, sheet_rows in {"Trees": rows, **others}.items():
        sheet = book.create_sheet(name)
        for row in sheet_rows:
            sheet.append(row)
    for cells in merge:
        book["Trees"].merge_cells(cells)
    return saved(book.save)


def computed_workbook(*values):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet("Sums")
        sheet.write(0, 0, "id")
        for row, value in enumerate(values, 1):
            sheet.write_formula(row, 0, "=B1", value=value)
    return buffer.getvalue()


def slides():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[5])
    slide.shapes.title.text = "Overview"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Alder"
    table = slide.shapes.add_table(1, 2, 0, 0, 9, 9).table
    table.cell(0, 0).text, table.cell(0, 1).text = "Birch", "9"
    chart = CategoryChartData()
    chart.categories = ["Cedar"]
    chart.add_series("Height", [30])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, chart)
    slide.notes_slide.notes_text_frame.text = "Speak slowly"
    return saved(deck.save)


def names(**entries):
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})


def pdf(*pages, outline=(), password=None):
    writer = pypdf.PdfWriter()
    font = names(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    for text in pages:
        page = writer.add_blank_page(600, 800)
        page[NameObject("/Resources")] = names(Font=names(F=font))
        shown = " ".join(f"({line}) Tj 0 -20 Td" for line in text.split("\n"))
        content = DecodedStreamObject()
        content.set_data((SCAN if text == SCAN else f"BT /F 12 Tf 50 700 Td {shown} ET").encode())
        page.replace_contents(content.flate_encode())
    for title in outline:
        writer.add_outline_item(title=title, page_number=0)
    if password is not None:
        writer.encrypt(password, "owner")
    return saved(writer.write)


def edited(data, part, old, new):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as target:
        assert old.encode() in source.read(part)
        for name in source.namelist():
            content = source.read(name)
            target.writestr(name, content.replace(old.encode(), new.encode()) if name == part else content)
    return buffer.getvalue()


SOUND = {"docx": word("# Overview", "Alder"), "xlsx": workbook(), "pptx": slides(), "pdf": pdf("Overview\nAlder")}


def short_id(value):
    return "data" if isinstance(value, bytes) else None


def test_word_gives_everything_in_order_and_a_merged_cell_once():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.sections[0].footer.paragraphs[0].text = "Acme"
    document.add_heading("Trees", 0)
    document.styles.add_style("Mine", 1).base_style = document.styles["Heading 2"]
    document.add_paragraph("Heights", "Mine")
    table = document.add_table(2, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Both"
    table.cell(1, 0).text, table.cell(1, 1).text = "Alder", "12\nm"
    document.add_paragraph("Contents", "TOC Heading")
    text = "Draft\nTrees\nHeights\nBoth\nAlder\t12 m\nContents\nAcme"
    assert read_document(saved(document.save), "docx") == Document(text, ["Trees", "Heights"], {})


BOX = "<w:txbxContent><w:p><w:r><w:t>Alder</w:t></w:r></w:p></w:txbxContent>"


@pytest.mark.parametrize(
    "markup",
    [
        "<w:r><w:t>Al</w:t></w:r><w:proofErr/><!-- split --><w:r><w:softHyphen/><w:t>der</w:t></w:r>",
        "<w:del><w:r><w:delText>Oak</w:delText></w:r></w:del><w:ins><w:r><w:t>Alder</w:t></w:r></w:ins>",
        "<w:sdt><w:sdtContent><w:hyperlink><w:r><w:t>Alder</w:t></w:r></w:hyperlink></w:sdtContent></w:sdt>",
        "<w:r><w:instrText>REF a</w:instrText></w:r><w:r><w:t>Alder</w:t></w:r>",
        f"<mc:AlternateContent><mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent>",
    ],
    ids=["split runs", "tracked changes", "content control", "field", "text box"],
)
def test_words_markup_reads_as_plain_text(markup):
    assert read_document(word(markup), "docx") == Document("Alder", None, {})


def test_a_workbook_gives_each_sheet_without_its_empty_rows_and_columns():
    rows = [[], [None, "day", "ok", "share"], [], [None, datetime.date(2024, 2, 1), True, 0.1 + 0.2], [None, "a\nb"]]
    document = read_document(workbook(rows, Spare=[]), "xlsx")
    assert document.text == "Trees\nday\tok\tshare\n2024-02-01\tTRUE\t0.3\na b\n\nSpare"
    assert document.headings == ["Trees", "Spare"]
    table = [["day", "ok", "share"], ["2024-02-01", "TRUE", "0.3"], ["a\nb", "", ""]]
    assert document.tables == {"Trees": table, "Spare": []}


def test_a_formula_shows_its_value_only_if_one_was_computed():
    document = read_document(computed_workbook(5, 0), "xlsx")
    assert document.text == "Sums\nid\n=B1 → 5\n=B1 → (not computed)"
    assert document.tables == {"Sums": [["id"], ["5"]]}


@pytest.mark.parametrize("size", ["A1:A1", "A1:XFD1048576"])
def test_the_size_that_a_sheet_declares_is_ignored(size):
    assert read_document(edited(SOUND["xlsx"], SHEET, "A1:B4", size), "xlsx") == read_document(SOUND["xlsx"], "xlsx")


def test_slides_give_groups_tables_charts_and_notes():
    text = "Overview\nAlder\nBirch\t9\nHeight\nCedar\n30\nSpeak slowly"
    assert read_document(SOUND["pptx"], "pptx") == Document(text, ["Overview"], {})


def test_a_pdf_gives_its_pages_and_its_outline():
    assert read_document(pdf("One", "Two", outline=["Start"]), "pdf") == Document("One\n\nTwo", ["Start"], {})
    assert read_document(pdf("One", password="") + b"\0" * 2000, "pdf") == Document("One", None, {})


def test_a_pdf_gives_what_was_typed_into_it():
    writer = pypdf.PdfWriter(clone_from=io.BytesIO(pdf("Name:")))
    field = names(Subtype=NameObject("/Widget"), V=TextStringObject("Alder"))
    writer.add_annotation(page_number=0, annotation=field)
    assert read_document(saved(writer.write), "pdf").text == "Name:\nAlder"


def test_text_of_goes_by_the_suffix():
    assert text_of(SOUND["docx"], "out/A.DOCX") == "Overview\nAlder"
    assert text_of(b"a\r\nb", "pdf") == "a\nb"


@pytest.mark.parametrize("suffix", SOUND)
def test_a_file_that_is_cut_short_or_misnamed_is_damaged(suffix):
    others = [data for other, data in SOUND.items() if other != suffix]
    for data in (b"", b"Overview\n", b"%PDF-1.4\nOverview\n", SOUND[suffix][: len(SOUND[suffix]) // 2], *others):
        with pytest.raises(InputError, match=r"^its? "):
            read_document(data, suffix)


@pytest.mark.parametrize(
    ("suffix", "part"), [("docx", "word/document.xml"), ("xlsx", SHEET), ("pptx", "ppt/slides/slide1.xml")]
)
def test_broken_xml_is_damage(suffix, part):
    with pytest.raises(InputError, match=f"{part} is not valid XML"):
        read_document(edited(SOUND[suffix], part, "</", "&</"), suffix)


@pytest.mark.parametrize("suffix", SOUND)
def test_corrupt_bytes_raise_only_the_two_errors(suffix):
    chance = random.Random(0)
    refused = 0
    for _ in range(40):
        data = bytearray(SOUND[suffix])
        for _ in range(5):
            data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            read_document(bytes(data), suffix)
        except (InputError, UndecidableError):
            refused += 1
    assert refused


STRICT = ("schemas.openxmlformats.org/spreadsheetml/2006", "purl.oclc.org/ooxml/spreadsheetml")


@pytest.mark.parametrize(
    ("suffix", "data", "cause"),
    [
        ("docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "password"),
        ("pdf", pdf("Alder", password="secret"), "password"),
        ("pdf", pdf(SCAN), "no text layer"),
        ("xlsx", edited(SOUND["xlsx"], "xl/workbook.xml", *STRICT), "Strict"),
        ("xlsx", edited(SOUND["xlsx"], SHEET, "<worksheet", '<!DOCTYPE a [<!ENTITY b "c">]><worksheet'), "entities"),
        ("docx", edited(SOUND["docx"], "[Content_Types].xml", "document.main", "template.main"), "failed on it"),
    ],
    ids=short_id,
)
def test_a_sound_file_that_cannot_be_read_is_undecidable(suffix, data, cause):
    with pytest.raises(UndecidableError, match=cause):
        read_document(data, suffix)


@pytest.mark.parametrize(
    ("limit", "suffix"),
    [
        *[(limit, "docx") for limit in ("OFFICE_PARTS", "OFFICE_XML_BYTES", "OFFICE_XML_ELEMENTS")],
        *[(limit, suffix) for limit in ("OFFICE_TEXT_CHARS", "OFFICE_SECONDS") for suffix in SOUND],
        ("OFFICE_XML_ATTRIBUTES", "pptx"),
        ("FILE_CELLS", "xlsx"),
        ("PDF_PAGES", "pdf"),
        ("PDF_STREAM_BYTES", "pdf"),
    ],
)
def test_past_a_limit_is_undecidable(monkeypatch, limit, suffix):
    monkeypatch.setattr(limits, limit, 0 if limit in ("OFFICE_SECONDS", "PDF_PAGES") else 3)
    with pytest.raises(UndecidableError, match=r"over (the|a) limit"):
        read_document(SOUND[suffix], suffix)


@pytest.mark.parametrize(("suffix", "module"), {"docx": "docx", "xlsx": "openpyxl", "pdf": "pypdf"}.items())
def test_a_missing_library_is_undecidable(monkeypatch, suffix, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UndecidableError, match="is missing"):
        read_document(SOUND[suffix], suffix)


def test_libraries_are_imported_late_and_write_no_warnings(tmp_path):
    extension = '<extLst><ext uri="{0}"/></extLst></worksheet>'
    (tmp_path / "a.xlsx").write_bytes(edited(SOUND["xlsx"], SHEET, "</worksheet>", extension))
    (tmp_path / "a.pdf").write_bytes(SOUND["pdf"].replace(b"startxref\n", b"startxref\n1"))
    code = (
        "import logging, sys; logging.basicConfig(); from delegate_verify.support.office import text_of\n"
        "print({'docx', 'openpyxl', 'pptx', 'pypdf'} & set(sys.modules))\n"
        "print(['Alder' in text_of(open(name, 'rb').read(), name) for name in ('a.xlsx', 'a.pdf')])"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("set()\n[True, True]\n", "")


def verdict(repo, check, data):
    envelope = repo.child({"verify": check}).write(check["path"], data).says()
    return envelope.status, codes(envelope)


@pytest.mark.parametrize("suffix", SOUND)
def test_text_is_found_or_missed_in_each_format(repo, suffix):
    file, covers = {"type": "file", "path": f"a.{suffix}"}, {"type": "covers", "path": f"a.{suffix}"}
    assert verdict(repo, file | {"contains": "Alder"}, SOUND[suffix]) == PASSED
    assert verdict(repo, file | {"contains": "Oak"}, SOUND[suffix]) == ("partial", ["file.contains"])
    assert verdict(repo, covers | {"items": "alder"}, SOUND[suffix]) == PASSED
    assert verdict(repo, covers | {"items": "Oak"}, SOUND[suffix]) == ("partial", ["covers.items"])


@pytest.mark.parametrize(
    ("check", "code"),
    [
        ({"type": "file", "path": "a.docx", "contains": "Alder"}, "file.format"),
        ({"type": "covers", "path": "a.pdf", "items": "Alder"}, "covers.missing"),
        ({"type": "count", "path": "a.xlsx", "equals": 1}, "count.missing"),
    ],
)
def test_a_damaged_document_fails(repo, check, code):
    assert verdict(repo, check, "name\nAlder\n") == ("failure", [code])


@pytest.mark.parametrize(
    ("suffix", "data", "fields", "expected"),
    [
        ("docx", word("# Known limits"), {"sections": "2. Limits"}, PASSED),
        ("docx", word("2.1 LIMITS:", "None."), {"sections": "Limits"}, PASSED),
        ("docx", word("# Use", "No Limits."), {"sections": "Limits"}, ("partial", ["file.sections"])),
        ("docx", word("# 2023 results"), {"sections": "2024 results"}, ("partial", ["file.sections"])),
        ("docx", word("Use", "No Limits."), {"sections": "Limits"}, UNDECIDED),
        ("docx", word("Use"), {"sections": "Limits", "contains": "Oak"}, ("partial", ["file.contains"])),
        ("pdf", pdf("Limits\nNone."), {"sections": "Limits"}, PASSED),
        ("pdf", pdf("Use", outline=["Use"]), {"sections": "Limits"}, ("partial", ["file.sections"])),
        ("pdf", pdf("Use", SCAN, outline=["Use"]), {"sections": "Limits"}, UNDECIDED),
        ("pdf", pdf("Alder", SCAN), {"contains": "Alder"}, PASSED),
        ("pdf", pdf("Alder", SCAN), {"contains": "Oak"}, UNDECIDED),
        ("pdf", pdf("a syca-\nmore, well-\nknown"), {"contains": ["sycamore", "well-known"]}, PASSED),
        ("pdf", pdf("\x01\x02\x03"), {"contains": "Oak"}, UNDECIDED),
        ("pdf", pdf("T amarack"), {"contains": "Tamarack"}, UNDECIDED),
        ("xlsx", workbook([[datetime.date(2024, 2, 1)]]), {"contains": "1 Feb 2024"}, UNDECIDED),
        ("xlsx", workbook([["=20+8"]]), {"contains": "28"}, UNDECIDED),
        ("xlsx", workbook([["=20+8"]]), {"contains": "Oak"}, ("partial", ["file.contains"])),
    ],
    ids=short_id,
)
def test_only_what_is_surely_missing_counts_against_a_document(repo, suffix, data, fields, expected):
    assert verdict(repo, {"type": "file", "path": f"a.{suffix}"} | fields, data) == expected


@pytest.mark.parametrize(
    ("data", "fields", "expected"),
    [
        (workbook(), {}, PASSED),
        (workbook(TREES[:3]), {}, ("partial", ["count.short"])),
        (workbook([]), {}, ("partial", ["count.short"])),
        (workbook(), {"unique_by": "Name", "equals": 2}, PASSED),
        (workbook(), {"unique_by": "id"}, ("failure", ["count.missing"])),
        (workbook([[], *TREES[:2], [" "], TREES[0], *TREES[2:]]), {}, PASSED),
        (workbook([], Data=TREES), {}, PASSED),
        (workbook([["x"]], Data=TREES), {"at": "data"}, PASSED),
        (workbook(), {"at": "Data"}, ("failure", ["count.missing"])),
        (workbook([["Our trees"], *TREES], merge=["A1:B1"]), {}, UNDECIDED),
        (workbook([["name", "size"], [None, "min", "max"], ["Oak", 1, 2]], merge=["A1:A2", "B1:C1"]), {}, UNDECIDED),
        (workbook([*TREES, ["Total", 28]]), {}, UNDECIDED),
        (workbook([*TREES, ["Total", "=SUM(B2:B4)"]]), {}, UNDECIDED),
        (workbook([*TREES, [None, "=SUM(B2:B4)"]]), {}, UNDECIDED),
        (workbook([*TREES[:3], ["Oak", "=B2"]]), {}, PASSED),
        (workbook([*TREES[:3], ["Oak", "=B2"]]), {"unique_by": "height"}, UNDECIDED),
        (computed_workbook(1, 2, 3), {"unique_by": "id"}, PASSED),
    ],
    ids=short_id,
)
def test_count_of_a_workbook(repo, data, fields, expected):
    assert verdict(repo, {"type": "count", "path": "a.xlsx", "equals": 3} | fields, data) == expected


def test_a_workbooks_page_headers_comments_text_boxes_and_charts_are_searched(repo):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet("Trees")
        sheet.write_column(0, 0, [12, 9])
        sheet.set_header('&LR&&D&C&"Arial,Bold"&12Confidential')
        sheet.set_footer("&R&KFF0000Draft")
        sheet.write_comment(0, 0, "Reviewed")
        sheet.insert_textbox(3, 3, "Measured in May")
        chart = book.add_chart({"type": "pie"})
        chart.add_series({"values": "=Trees!$A$1:$A$2"})
        chart.set_title({"name": "Growth"})
        sheet.insert_chart(9, 3, chart)
    check = {"type": "covers", "path": "a.xlsx"}
    shown = ["R&D", "Confidential", "Draft", "Reviewed", "Measured in May", "Growth"]
    assert verdict(repo, check | {"items": shown}, buffer.getvalue()) == PASSED
    assert verdict(repo, check | {"items": "Arial"}, buffer.getvalue()) == ("partial", ["covers.items"])


def test_text_that_is_not_found_in_a_workbook_with_a_picture_is_undecided(repo):
    buffer = io.BytesIO(workbook())
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.writestr("xl/media/image1.png", b"\x89PNG")
    check = {"type": "file", "path": "a.xlsx"}
    assert verdict(repo, check | {"contains": "Cedar"}, buffer.getvalue()) == UNDECIDED
    assert verdict(repo, check | {"contains": "Alder"}, buffer.getvalue()) == PASSED


def test_a_row_of_units_that_decides_the_count_of_a_workbook_leaves_it_undecided(repo):
    data = workbook([TREES[0], [None, "m"], *TREES[1:]])
    assert verdict(repo, {"type": "count", "path": "a.xlsx", "min": 4}, data) == UNDECIDED
    assert verdict(repo, {"type": "count", "path": "a.xlsx", "min": 3}, data) == PASSED


def test_a_count_in_a_word_document_is_undecided(repo):
    assert verdict(repo, {"type": "count", "path": "a.docx", "equals": 3}, SOUND["docx"]) == UNDECIDED
