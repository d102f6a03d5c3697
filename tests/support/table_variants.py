"""One table, saved in the ways that people save it."""

import re

import openpyxl

from support.lms_simulators import write_csv


def write_workbook(path, rows):
    """Write `rows` with a margin and with numeric cells, beside a second worksheet."""
    workbook = openpyxl.Workbook()
    for row_number, row in enumerate(rows, 3):
        for column_number, text in enumerate(row, 2):
            value = float(text) if re.fullmatch(r"[\d.]+", text) else text
            cell = workbook.active.cell(row_number, column_number, value)
            cell.data_type = "s" if text.startswith("=") else cell.data_type
            cell.number_format = "0" * len(text) if text.isdigit() else "General"
    workbook.create_sheet("Notes")["A1"] = "Room 4"
    workbook.save(path)
    return path


def write_variants(directory, rows):
    """Yield the path of each variant of `rows`, which may overwrite the previous one."""
    header, *body = rows
    with_commas = [[re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows]
    path = directory / "variant.csv"
    yield write_csv(path, with_commas, delimiter=";")
    yield write_csv(path, rows, "utf-16", delimiter="\t")
    yield write_csv(path, [["sep=,"], ["Class list, spring"], [], header, [""] * 9, *body, [], []])
    yield write_csv(path, [[cell.upper() for cell in header], *body], "utf-8", lineterminator="\n")
    yield write_csv(path, [[f" {cell} " for cell in row] + ["", ""] for row in rows])
    yield write_csv(path, [header, *body[:3], header, *body[3:], ["Printed on Monday"]])
    yield write_workbook(path.with_suffix(".xlsx"), [["Class list"], *rows])
