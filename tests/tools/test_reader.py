import os
import zipfile

import openpyxl
import pptx
import pytest
from matplotlib.figure import Figure

from magnb import FolderReader, Image


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in" / "sub").mkdir(parents=True)
    (tmp_path / "in" / "sub" / "notes.txt").write_text("one\nTwo\n")
    return tmp_path / "in"


def test_pages_end_with_lines_and_add_up_to_the_file(folder):
    text = "".join(f"row {n}\n" for n in range(100)) + "x" * 250
    (folder / "a.txt").write_text(text)
    reader = FolderReader(folder, page_size=100)
    pages = [reader.read_file("a.txt", n).split("\n", 1) for n in range(1, 12)]
    assert pages[1][0] == "a.txt, page 2 of 11:" and pages[1][1].endswith("\n")
    assert "".join(body for _, body in pages) == text
    assert reader.search_files("ROW 77") == "a.txt, page 6: row 77"
    for page in (0, 12):
        with pytest.raises(ValueError, match="1 to 11"):
            reader.read_file("a.txt", page)


def test_a_search_is_bounded_and_says_what_it_skipped(folder):
    (folder / "a.bin").write_bytes(b"\0two")
    reader = FolderReader(folder)
    assert reader.search_files("two").splitlines() == [
        "sub/notes.txt, page 1: Two",
        "[1 could not be searched: a.bin]",
    ]
    (folder / "many.txt").write_text("two\n" * 10_000)
    assert len(found := reader.search_files("two", "many.txt").splitlines()) == 31
    assert "stopped early" in found[-1]


def test_nothing_outside_the_folder_or_hidden_is_seen(folder):
    for path in (folder.parent / "diary.txt", folder / ".env"):
        path.write_text("private")
    (folder / "link.txt").symlink_to(folder.parent / "diary.txt")
    (folder / "keys.txt").symlink_to(folder / ".env")
    (folder / "up").symlink_to(folder.parent)
    reader = FolderReader(folder)
    outside = ["../diary.txt", str(folder.parent / "diary.txt"), "link.txt", "up/diary.txt", ".."]
    for name in [*outside, ".env", "sub/../.env", "keys.txt"]:
        for tool in (reader.read_file, reader.list_files, lambda n: reader.search_files("p", n)):
            with pytest.raises(ValueError, match=r"outside the folder|hidden"):
                tool(name)
    assert reader.search_files("private") == "No line contains 'private'."
    assert reader.list_files().splitlines()[1:] == ["sub/notes.txt (8 bytes)"]


def test_a_byte_order_mark_and_crlf_make_no_difference(folder):
    (folder / "a.csv").write_bytes(b"\xef\xbb\xbfa,b\r\n1,2\r\n")
    assert FolderReader(folder).read_file("a.csv") == "a.csv, page 1 of 1:\na,b\n1,2\n"


def test_documents_are_read_as_text_and_pictures_as_pictures(folder):
    (folder / "a.HTML").write_text("<h1>Quarterly</h1><script>code()</script>")
    figure = Figure()
    figure.text(0.5, 0.5, "Quarterly")
    for name in ("a.pdf", "a.png"):
        figure.savefig(folder / name)
    book = openpyxl.Workbook()
    book.active.append(["Quarterly"])
    book.save(folder / "a.xlsx")
    slides = pptx.Presentation()
    slides.slides.add_slide(slides.slide_layouts[0]).shapes.title.text = "Quarterly"
    slides.save(folder / "a.pptx")
    with zipfile.ZipFile(folder / "a.docx", "w") as document:
        space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
        body = "<w:body><w:p><w:r><w:t>Quarterly</w:t></w:r></w:p></w:body>"
        document.writestr("word/document.xml", f'<w:document xmlns:w="{space}">{body}</w:document>')
    reader = FolderReader(folder)
    for suffix in ("HTML", "pdf", "xlsx", "pptx", "docx"):
        assert "Quarterly" in reader.read_file(f"a.{suffix}")
    assert "code()" not in reader.read_file("a.HTML")
    assert isinstance(reader.read_file("a.png"), Image)
    (folder / "a.HTML").write_text("<p>Changed</p>")
    assert "Changed" in reader.read_file("a.HTML")


def test_a_file_that_cannot_be_read_is_refused_with_the_cause(folder):
    (folder / "broken.pdf").write_text("not a PDF")
    (folder / "wide.txt").write_text("é", encoding="utf-16")
    with (folder / "huge.txt").open("w") as huge:
        huge.truncate(50_000_001)
    with zipfile.ZipFile(folder / "packed.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zip:
        zip.writestr("word/document.xml", bytes(200_000_001))
    os.mkfifo(folder / "pipe")
    for name, cause in {
        "broken.pdf": "cannot be read as .pdf",
        "wide.txt": "not UTF-8",
        "huge.txt": "over 50 MB",
        "packed.docx": "unpacks to over 200 MB",
        "pipe": "Unknown file",
        "notes.txt": "Did you mean 'sub/notes.txt'",
    }.items():
        with pytest.raises(ValueError, match=cause):
            FolderReader(folder).read_file(name)
