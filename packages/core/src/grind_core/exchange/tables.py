"""Rows of a CSV file as people save it: any common separator, and lines above the header."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator
from io import StringIO
from itertools import islice
from typing import NamedTuple

from grind_core.errors import GrindError
from grind_core.exchange.files import LARGEST_FILE

MOST_LINES_ABOVE = 30
FORMULA = r"'*[=+\-@\t\r]"  # how a cell starts that a spreadsheet would run, or that hides one


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]  # lower case, letters and digits only


class Row(NamedTuple):
    line: int
    cells: list[str]


def find_header(text: str, is_header: Callable[[set[str]], object]) -> Header | None:
    """The widest row that will do, so that a title above the header is not taken for it."""
    found = []
    for separator in ",;\t|":
        for line, cells in islice(
            rows_of(text[:50_000], separator, strict=False), MOST_LINES_ABOVE
        ):
            names = [plain(cell) for cell in cells]
            if is_header(set(names)):
                found.append(Header(line, separator, names))
                if sum(map(bool, names)) > 1:
                    break
    return max(found, key=lambda header: sum(map(bool, header.names)), default=None)


def rows_under(text: str, header: Header) -> Iterator[Row]:
    for row in rows_of(text, header.separator):
        is_header_again = row.cells[0][:1].casefold() == header.names[0][:1] and (
            header.names[1:] and [plain(cell) for cell in row.cells] == header.names
        )
        if row.line > header.line and not is_header_again:
            yield row


def records_under(text: str, header: Header) -> Iterator[tuple[int, dict[str, str]]]:
    for line, cells in rows_under(text, header):
        yield line, dict(zip(header.names, cells, strict=False))


def rows_of(text: str, separator: str, strict: bool = True) -> Iterator[Row]:
    """Those that are not empty. `strict` refuses a quote that swallows the rest of the file."""
    csv.field_size_limit(LARGEST_FILE)
    end = "\uffff"  # a last row of our own, which an open quote takes in
    lines = StringIO(f"{text}\n{end}")
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), 1
    for cells in reader:
        if cells and cells[-1].endswith(end):
            if strict and cells != [end]:
                raise GrindError(
                    f'A quote (") on line {line:,} is never closed. Close or remove it.'
                )
        elif any(stripped := [cell.strip() for cell in cells]) and not _is_fence(stripped):
            yield Row(line, stripped)
        line = reader.line_num + 1


def _is_fence(cells: list[str]) -> bool:
    """A table copied out of a chat or a README keeps the lines around it."""
    return len(cells) == 1 and bool(re.fullmatch(r"```\w*", cells[0]))


def plain(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold()))


def as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running the cell."""
    return f"'{cell}" if re.match(FORMULA, cell) else cell


def from_text(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and re.match(FORMULA, cell) else cell
