"""Reading the files of one folder, a page at a time."""

import os
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from zipfile import ZipFile, is_zipfile

from magnb.core.errors import OneLineError, unknown
from magnb.core.media import Image
from magnb.tools.code.products import pictures
from magnb.tools.extras import needing
from magnb.tools.folders import MAX_FILES, existing_folder, files_in, inside

MAX_FILE_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 200_000_000
MAX_SEARCHED_BYTES = 200_000_000
MAX_MATCHES = 30
_CONVERTERS = {
    ".pdf": "PdfConverter",
    ".docx": "DocxConverter",
    ".pptx": "PptxConverter",
    ".xlsx": "XlsxConverter",
    ".html": "HtmlConverter",
    ".htm": "HtmlConverter",
    ".epub": "EpubConverter",
}


class FolderReader:
    """Three tools. They change nothing, and see nothing that is hidden or outside the folder."""

    def __init__(self, folder: Path | str, page_size: int = 8000) -> None:
        self.folder = existing_folder(folder)
        self._page_size = page_size

    def list_files(self, path: str = ".") -> str | Image:
        """List the files in a folder.

        Args:
            path: A subfolder, or "." for everything.
        """
        return self.read_file(path)

    def read_file(self, path: str, page: int = 1) -> str | Image:
        """Read a file: text, CSV, PDF, Word, Excel, PowerPoint or HTML.

        Args:
            path: The file's name.
            page: Which page of a long file.
        """
        file = self._find(path)
        if picture := next(pictures([file]), None):
            return picture
        pages = self._pages(self._listing(file) if file.is_dir() else text_of(file))
        if not 1 <= page <= len(pages):
            raise ValueError(f"{path} has no page {page}. Its pages are 1 to {len(pages)}.")
        return f"{path}, page {page} of {len(pages)}:\n{pages[page - 1]}"

    def search_files(self, text: str, path: str = ".") -> str:
        """Find the lines that contain some text.

        Args:
            text: What to look for, in any letter case.
            path: A file or a subfolder, or "." for everything.
        """
        if not text.strip():
            raise ValueError("Give some text to look for.")
        start = self._find(path)
        files = files_in(start) if start.is_dir() else [(str(start), start.stat())]
        found: list[str] = []
        skipped, budget = [], MAX_SEARCHED_BYTES
        for file, status in files:
            budget -= max(min(status.st_size, MAX_FILE_BYTES), MAX_SEARCHED_BYTES // MAX_FILES)
            if len(found) > MAX_MATCHES or budget < 0:
                break
            try:
                found += islice(self._matches(Path(file), text), MAX_MATCHES + 1)
            except ValueError, OSError, OneLineError:
                skipped.append(self._name(file))
        lines = found[:MAX_MATCHES] or [f"No line contains {text!r}."]
        if len(found) > MAX_MATCHES or budget < 0:
            lines.append("[The search stopped early. Narrow it to see the rest.]")
        if skipped:
            lines.append(f"[{len(skipped)} could not be searched: {', '.join(skipped[:10])}]")
        return "\n".join(lines)

    def _matches(self, file: Path, text: str) -> Iterator[str]:
        wanted = text.lower()
        for number, page in enumerate(self._pages(text_of(file)), 1):
            for line in page.splitlines() if wanted in page.lower() else ():
                if (at := line.lower().find(wanted)) >= 0:
                    excerpt = line[max(0, at - 100) : at + len(text) + 100].strip()
                    yield f"{self._name(file)}, page {number}: {excerpt}"

    def _find(self, name: str) -> Path:
        path = inside(self.folder, name)
        if any(part.startswith(".") for part in path.relative_to(self.folder).parts):
            raise ValueError(f"{name!r} is hidden, and hidden files are not read.")
        if not path.is_file() and not path.is_dir():
            names = (self._name(file) for file, _ in islice(files_in(self.folder), 1000))
            raise ValueError(unknown("file", name, names))
        return path

    def _name(self, file: Path | str) -> str:
        return str(file).removeprefix(str(self.folder)).lstrip(os.sep).replace(os.sep, "/")

    def _listing(self, folder: Path) -> str:
        files = list(islice(files_in(folder), MAX_FILES + 1))
        lines = [f"{self._name(file)} ({status.st_size:,} bytes)" for file, status in files]
        if len(files) > MAX_FILES:
            lines[-1] = "[There are more. List a subfolder.]"
        return "\n".join(lines) or "There are no files."

    def _pages(self, text: str) -> list[str]:
        """Pages end with a line where they can, so that no row or number is cut in two."""
        pages, start = [], 0
        while len(text) - start > self._page_size:
            limit = start + self._page_size
            end = (
                (text.rfind("\n", start, limit) + 1) or (text.rfind(" ", start, limit) + 1) or limit
            )
            pages.append(text[start:end])
            start = end
        return [*pages, text[start:]]


def text_of(file: Path) -> str:
    status = file.stat()
    if status.st_size > MAX_FILE_BYTES:
        raise ValueError(f"{file.name} is over {MAX_FILE_BYTES / 1e6:g} MB. Read it with code.")
    if file.suffix.lower() in _CONVERTERS:
        return _converted(file, status.st_mtime_ns, status.st_size)
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise ValueError(f"{file.name} is not UTF-8 text. Save it as that, or read it with code.")
    return text


@lru_cache(maxsize=16)
def _converted(file: Path, *version: int) -> str:
    """A document as Markdown. Converting is slow, so the next page comes from the cache."""
    with needing("files", f"Reading {file.name}"):
        from markitdown import StreamInfo, converters

    # Naming the converter spares markitdown's guessing, and keeps out those that use the network.
    suffix = file.suffix.lower()
    try:
        if is_zipfile(file):
            with ZipFile(file) as archive:
                if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                    raise ValueError(f"it unpacks to over {MAX_UNPACKED_BYTES / 1e6:g} MB")
        with file.open("rb") as stream:
            converter = getattr(converters, _CONVERTERS[suffix])()
            return str(converter.convert(stream, StreamInfo(extension=suffix)).markdown)
    except Exception as error:  # Each format's parser has errors of its own.
        raise ValueError(f"{file.name} cannot be read as {suffix}: {error}") from None
