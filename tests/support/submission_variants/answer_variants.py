"""Cells in which students put a written answer. Each variant changes a solved notebook."""

from nbformat.v4 import new_markdown_cell

from support.helpers import insert_cells, list_answer_cells
from support.submission_variants.code_variants import duplicate_cell, strip_metadata

ANSWER = "A synthetic answer."


def write_in_question_cell(notebook):
    answer = list_answer_cells(notebook)[0]
    notebook.cells[notebook.cells.index(answer) - 1].source += "\n\nMine."
    answer.source = "YOUR ANSWER HERE"


# Edits to the first written answer, each with the text that formgrader must then display.
ANSWER_VARIANTS = {
    "answer continued": (
        lambda notebook: [
            insert_cells(notebook, list_answer_cells(notebook)[0].id, new_markdown_cell("## More")),
            strip_metadata(notebook),
        ],
        f"<p>{ANSWER}</p>&#10;<h2>More</h2>",
    ),
    "answer under the stub": (
        lambda notebook: [
            list_answer_cells(notebook)[0].update(source="YOUR ANSWER HERE"),
            insert_cells(notebook, list_answer_cells(notebook)[0].id, new_markdown_cell("Mine.")),
        ],
        "Mine.",
    ),
    "answer cell duplicated": (
        lambda notebook: insert_cells(
            notebook,
            list_answer_cells(notebook)[0].id,
            duplicate_cell(notebook, list_answer_cells(notebook)[0].id),
        ),
        ANSWER,
    ),
    "answer in the question": (write_in_question_cell, "Mine."),
    "answer with html": (
        lambda notebook: list_answer_cells(notebook)[0].update(
            source="<script>alert(1)</script> $a<b$"
        ),
        "<p>&lt;script&gt;alert(1)&lt;/script&gt; $a&lt;b$</p>",
    ),
    "answer lost": (
        lambda notebook: notebook.cells.remove(list_answer_cells(notebook)[0]),
        "(This answer was not found.",
    ),
}
