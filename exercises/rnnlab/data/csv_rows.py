"""Split CSV text into rows: a student's data, or an instructor's roster."""

import csv
from collections.abc import Iterable, Iterator

from rnnlab.errors import RnnlabError


class UnclosedQuoteError(RnnlabError):
    """The row that starts on `line` has a cell that does not end."""

    def __init__(self, line: int) -> None:
        super().__init__(f"A cell on line {line} does not end. Look for an unclosed quote.")
        self.line = line


def split_rows(
    lines: Iterable[str], separator: str, *, max_row_lines: int | None = None, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Yield the first line number and the trimmed cells of each non-empty row.

    Raises UnclosedQuoteError if a row spans over `max_row_lines` lines, or `csv.reader` refuses it.
    """
    reader, line = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict), 1
    try:
        for cells in reader:
            if max_row_lines and reader.line_num - line > max_row_lines:
                raise UnclosedQuoteError(line)
            if row := trim_row(cells):
                yield line, row
            line = reader.line_num + 1
    except csv.Error:
        raise UnclosedQuoteError(line) from None


def trim_row(cells: Iterable[str]) -> list[str]:
    """Strip each cell, remove its zero-width spaces, and drop the trailing empty cells."""
    row = [cell.replace("\u200b", "").strip() for cell in cells]
    while row and not row[-1]:
        row.pop()
    return row
