"""Read a roster or a grade sheet, in CSV or xlsx, as a header and rows of text.

Its columns are classified by their headings, in several languages.
"""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from rnncourse.errors import RnncourseError
from rnncourse.roster.identity import normalize_name
from rnncourse.storage.zip_reader import open_zip
from rnnlab.data.csv_rows import UnclosedQuoteError, split_rows, trim_row
from rnnlab.data.text_encodings import DecodedText, read_text_file
from rnnlab.errors import RnnlabError

if TYPE_CHECKING:
    from openpyxl.cell import Cell
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

MAX_BYTES, MAX_ROWS, MAX_COLUMNS = 100 * 10**6, 100_000, 2_000
_HEADER_SEARCH_ROWS = 50
_ENCODING_OPTION, _SUPPORTED_FORMATS = "--encoding {}", "CSV (UTF-8) or a new .xlsx"
_GROUPED_NUMBER = re.compile(
    r"-?\d{1,3}(?P<separator>[,. '])\d{3}((?P=separator)\d{3})*(?!(?P=separator))[.,]\d+"
)
Rows = dict[int, list[str]]  # by line number

ColumnKind = Literal[
    "id", "login", "number", "email", "lms_id", "first_name", "last_name", "full_name", "group"
]
# In order of precedence as a new student's id.
ID_KINDS: tuple[ColumnKind, ...] = ("id", "login", "number", "email", "lms_id")

# Each heading is a result of `normalize_name`.
_HEADINGS: dict[ColumnKind, str] = {
    "id": "id",
    "login": "username user login loginid sisloginid netid benutzername anmeldename "
    "nomdutilisateur nombredeusuario 用户名 使用者名稱",
    "number": "studentid userid idnumber studentnumber studentno studentidnumber sisuserid sisid "
    "orgdefinedid matrikelnummer idnummer numérodidentification númerodeid 学号 學號 学籍番号",
    "email": "email emailaddress mail studentemail emailadresse emailadres courriel "
    "adressedecourriel correo correoelectrónico direccióndecorreo endereçodeemail indirizzoemail "
    "邮箱 电子邮件 电子邮件地址 電子郵件 電子郵件信箱 メールアドレス",
    "first_name": "firstname first givenname forename vorname prénom nombre 名",
    "last_name": "lastname last surname familyname nachname nom nomdefamille apellido apellidos 姓",
    "full_name": "name fullname student studentname vollständigername nomcomplet nombrecompleto "
    "nomecompleto 姓名 全名 氏名",
    "group": "group groupname team teamname gruppe groupe grupo gruppo groep 小组 群組 グループ",
}
_KIND_BY_HEADING = {heading: kind for kind, text in _HEADINGS.items() for heading in text.split()}


class TableError(RnncourseError):
    """A table is unreadable, or is unsuitable for the command."""

    def __init__(self, path: Path, predicate: str, line: int | None = None) -> None:
        """`predicate` completes a sentence that starts with the name of `path`, or with `line`."""
        super().__init__(f"{f'Line {line} of ' if line else ''}{path.name} {predicate}.")


class Table(NamedTuple):
    """The cells of a file, as text."""

    path: Path
    header: list[str]
    rows: Rows  # each as long as the header
    id_spaces: Mapping[str, str]  # of the columns with an LMS's user ids, by normalized heading
    separator: str = ","
    encoding_notice: str = ""  # for the instructor, if the encoding is a guess
    has_explicit_encoding: bool = False

    def classify_heading(self, heading: str) -> ColumnKind | None:
        """Return the kind of column that `heading` names, if any."""
        name = "" if "@" in heading else normalize_name(heading[:100])
        return "lms_id" if name in self.id_spaces else _KIND_BY_HEADING.get(name)

    def find_columns(self, *kinds: ColumnKind) -> list[int]:
        """Return the indexes of the columns of `kinds`, in the order of `kinds`."""
        actual = [self.classify_heading(heading) for heading in self.header]
        return [index for kind in kinds for index in range(len(actual)) if actual[index] == kind]

    def find_column(self, heading: str) -> int | None:
        """Return the index of the column `heading`, ignoring case and punctuation."""
        names, name = list(map(normalize_name, self.header)), normalize_name(heading)
        if names.count(name) > 1:
            raise TableError(self.path, f"has two columns named {heading!r}")
        return names.index(name) if name in names else None

    def describe_headings(self) -> str:
        """Return a sentence with the first headings, for an error message."""
        return f"Its headings are {', '.join(map(repr, self.header[:8]))}"


def read_table(
    path: Path, encoding: str | None = None, id_spaces: Mapping[str, str] | None = None
) -> Table:
    """Read `path`, and locate its header. `id_spaces` becomes `Table.id_spaces`.

    `encoding` applies only to text that is neither UTF-8 nor UTF-16.
    """
    table = Table(path, [], {}, id_spaces or {})
    if (size := path.stat().st_size) > MAX_BYTES:
        raise TableError(path, f"has {size:,} bytes, over the limit of {MAX_BYTES // 10**6} MB")
    table = _read_workbook(table) if zipfile.is_zipfile(path) else _read_csv(table, encoding)
    if not table.rows:
        raise TableError(path, "is empty")
    if len(table.rows) > MAX_ROWS:
        raise TableError(path, f"has more than {MAX_ROWS:,} rows")
    return _extract_header(table)


def parse_number(cell: str) -> float | None:
    """Parse a number with a decimal point or comma, or return None.

    Digit grouping is recognised only before a decimal part, as in 1,000.00 and 1 000,00.
    """
    text = unicodedata.normalize("NFKC", cell)
    if grouped := _GROUPED_NUMBER.fullmatch(text):
        text = text.replace(grouped["separator"], "")
    text = text.replace(",", ".")
    return float(text) if re.fullmatch(r"-?\d{0,9}\.?\d{1,20}([eE][+-]?\d\d?)?", text) else None


def _extract_header(table: Table) -> Table:
    """Move the header out of `table.rows`, and drop titles, repeated headers and empty margins."""
    header_line = max(
        islice(table.rows, _HEADER_SEARCH_ROWS),
        key=lambda line: _score_header_row(table, table.rows[line]),
    )
    header = table.rows[header_line]
    if len(header) > MAX_COLUMNS:
        raise TableError(table.path, f"has {len(header):,} columns, over {MAX_COLUMNS:,}")
    body = {line: row for line, row in table.rows.items() if line > header_line and row != header}
    for line, row in body.items():
        if len(row) > len(header):
            raise TableError(
                table.path,
                f"has {len(row)} cells, and the header has {len(header)}. Add the missing heading, "
                f"or quote the cell that contains {table.separator!r}",
                line,
            )
    margin = min(next(i for i, cell in enumerate(row) if cell) for row in table.rows.values())
    rows = {line: row[margin:] + [""] * (len(header) - len(row)) for line, row in body.items()}
    return table._replace(header=header[margin:], rows=rows)


def _score_header_row(table: Table, row: list[str]) -> tuple[int, int]:
    """Return the number of column kinds that `row` names, and its number of non-empty cells."""
    kinds = {table.classify_heading(cell) for cell in row[:MAX_COLUMNS]}
    return len(kinds - {None}), sum(map(bool, row))


def _score_best_header(table: Table, rows: Iterator[tuple[int, list[str]]]) -> tuple[int, int]:
    scores = (_score_header_row(table, row) for _, row in islice(rows, _HEADER_SEARCH_ROWS))
    return max(scores, default=(0, 0))


def _read_csv(table: Table, encoding: str | None) -> Table:
    csv.field_size_limit(MAX_BYTES)  # a cell may hold a whole essay
    decoded, has_explicit_encoding = _decode_file(table.path, encoding)
    sample = decoded.text[:1_000_000]
    separator = max(
        ",;\t|",
        key=lambda candidate: _score_best_header(table, split_rows(io.StringIO(sample), candidate)),
    )
    # In strict mode, the csv module rejects spaces after a closing quote.
    text = re.sub(rf'" +(?={re.escape(separator)}|$)', '"', decoded.text, flags=re.MULTILINE)
    try:
        rows = dict(islice(split_rows(io.StringIO(text), separator, strict=True), MAX_ROWS + 1))
    except UnclosedQuoteError as error:
        raise TableError(table.path, "has an unclosed quotation mark", error.line) from None
    return table._replace(
        rows=rows,
        separator=separator,
        encoding_notice=decoded.guess_notice,
        has_explicit_encoding=has_explicit_encoding,
    )


def _decode_file(path: Path, encoding: str | None) -> tuple[DecodedText, bool]:
    """Return the text, and whether `encoding` was applied.

    One option serves all the tables of a command, so it must leave a Unicode file intact.
    """
    decode = partial(read_text_file, path, MAX_BYTES, _SUPPORTED_FORMATS, option=_ENCODING_OPTION)
    with suppress(RnnlabError):
        if encoding and not (decoded := decode(None)).guess_notice:
            return decoded, False
    try:
        return decode(encoding), bool(encoding)
    except RnnlabError as error:
        raise RnncourseError(str(error)) from None


def _read_workbook(table: Table) -> Table:
    """Read the one visible worksheet that has a roster's headings, or else has any cells."""
    sheets = _load_worksheets(table.path)
    titles = [title for title, rows in sheets.items() if rows]
    titles = [
        title for title in titles if _score_best_header(table, iter(sheets[title].items()))[0] > 1
    ] or titles
    if len(titles) > 1:
        raise TableError(
            table.path, f"has several worksheets ({', '.join(titles)}). Save the right one as CSV"
        )
    return table._replace(rows=sheets[titles[0]] if titles else {})


def _load_worksheets(path: Path) -> dict[str, Rows]:
    import openpyxl  # slow to import, and most tables are CSV

    try:
        with open_zip(path) as members, path.open("rb") as file:
            if sum(member.size for member in members) <= 2 * MAX_BYTES:
                with warnings.catch_warnings(action="ignore"):
                    workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
                    visible = (sheet for sheet in workbook if sheet.sheet_state == "visible")
                    return {sheet.title: _read_worksheet(sheet) for sheet in visible}
    except Exception:  # openpyxl raises many unrelated types for a damaged file
        raise TableError(path, "is damaged or is not a workbook. Save it as CSV or .xlsx") from None
    raise TableError(path, f"unpacks to more than {2 * MAX_BYTES // 10**6} MB")


def _read_worksheet(sheet: "ReadOnlyWorksheet") -> Rows:
    sheet.reset_dimensions()  # some programs write incorrect ones
    rows = enumerate((trim_row(map(_format_cell, row)) for row in sheet.iter_rows()), 1)
    return dict(islice(((line, row) for line, row in rows if row), MAX_ROWS + 1))


def _format_cell(cell: "Cell") -> str:
    if isinstance(cell.value, int | float) and cell.value == int(cell.value):
        padding = re.fullmatch("0+", cell.number_format)  # how Excel displays leading zeros
        return str(int(cell.value)).zfill(len(padding[0]) if padding else 0)
    return "" if cell.value is None else str(cell.value)
