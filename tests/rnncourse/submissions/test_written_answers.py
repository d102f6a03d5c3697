"""formgrader displays all of a synthetic written answer, and none of it is active."""

import base64
import copy
import io
import json
import shutil

import nbformat
import numpy as np
import pytest
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output
from nbgrader.server_extensions.formgrader.handlers import template_path
from PIL import Image

from rnncourse.database.results import CellResult
from rnncourse.database.schema import GradingRecord
from rnncourse.demo import synthetic_submissions
from support.cli_runner import CourseCli
from support.helpers import insert_cells, list_answer_cells, open_gradebook
from support.submission_variants import ASSIGNMENT, NOTEBOOK_FILE, write_submission
from support.submission_variants.file_variants import create_zip

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("written_answers")]


def create_image(seed, side=8, image_format="PNG"):
    pixels = np.random.default_rng(seed).integers(256, size=(side, side, 3), dtype=np.uint8)
    Image.fromarray(pixels).save(buffer := io.BytesIO(), image_format)
    return buffer.getvalue()


def encode_base64(data):
    return base64.b64encode(data).decode()


PHOTO, FIGURE, OTHER = create_image(0, side=175), create_image(1), create_image(2)
WEBP = create_image(3, image_format="WEBP")
SVG = b'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"><circle r="4"/></svg>'
INLINE_ANSWER = f"![](data:image/png;base64,{encode_base64(PHOTO)})\n\nConclusion."
# Each piece of markup, and the text that formgrader must display for it.
ACTIVE_MARKUP = {
    "[my working](javascript:alert(3))": "my working (javascript:alert(3))",
    "[page](data:text/html,hello)": "data:text/html,hello",
    "![remote](https://example.invalid/a.png)": "https://example.invalid/a.png",
    '<img src="//example.invalid/b.png" onerror="alert(4)">': "//example.invalid/b.png",
    "[cited][1] ![][2]\n\n[1]: javascript:alert(5)\n[2]: http://example.invalid/c": "alert(5)",
    "<https://example.invalid/d> https://example.invalid/e <a@example.invalid>": "invalid/e",
    '<a href="javascript:alert(6)">raw</a> <script>alert(7)</script>': "<script>alert(7)</script>",
    "<style>\nbody { display: none }\n</style>": "display: none",
    "<!-- a comment -->": "a comment",
    "```mermaid\ngraph TD\n```": "graph TD",
    r"$\href{https://example.invalid/f}{x}$": r"\href{https://example.invalid/f}",
    r"$$\def\tanh{0} \style{color: red}{x}$$": r"\def\tanh",
    r"&#92;(&#92;href{https://example.invalid/g}{x}&#92;)": r"\href{https://example.invalid/g}",
    r"**Bold** and $a<b \frac{1}{2}$": r"Bold and $a<b \frac{1}{2}$",
}


def create_submissions(solved):
    """Return, by student, the submitted files and the images that the first answer displays."""

    def build_notebook(source, attachments=None, extra_cells=(), in_question=False):
        notebook = copy.deepcopy(solved)
        answer_cell = target = list_answer_cells(notebook)[0]
        answer_cell.source = ""
        if in_question:
            target = notebook.cells[notebook.cells.index(answer_cell) - 1]
            target.source += "\n\n"
        target.source += source
        target.attachments = attachments or {}
        insert_cells(notebook, answer_cell.id, *extra_cells)
        return json.dumps(notebook).encode()

    def attach(data, name="image.png", mime_type="image/png"):
        return {name: {mime_type: encode_base64(data)}}

    pasted, linked = "![](attachment:image.png) Conclusion.", "![](images/d.png) Conclusion."
    second_cell = new_markdown_cell(pasted, attachments=attach(OTHER))
    svg_tag = f'<img src="data:image/svg+xml;base64,{encode_base64(SVG)}">'
    bundles = [{"image/png": encode_base64(FIGURE)}, {"text/html": svg_tag}]
    plot_cell = new_code_cell(
        "plot('Conclusion.')", outputs=[new_output("display_data", data) for data in bundles]
    )
    formats = attach(WEBP, "a b.webp", "image/webp") | attach(SVG, "c.svg", "image/svg+xml")
    formats_source = "![](attachment:a%20b.webp) ![](attachment:c.svg) Conclusion."
    return {
        "inline": ({NOTEBOOK_FILE: build_notebook(INLINE_ANSWER)}, [PHOTO]),
        "pasted": ({NOTEBOOK_FILE: build_notebook(pasted, attach(FIGURE))}, [FIGURE]),
        "img-tag": (
            {
                NOTEBOOK_FILE: build_notebook(
                    '<img src="attachment:image.png">\nConclusion.', attach(FIGURE)
                )
            },
            [FIGURE],
        ),
        "file": (
            {NOTEBOOK_FILE: build_notebook(linked), "images/d.png": FIGURE, "d.png": OTHER},
            [FIGURE],
        ),
        "flattened": ({NOTEBOOK_FILE: build_notebook(linked), "D.PNG": FIGURE}, [FIGURE]),
        "zipped": (
            {"a.zip": create_zip({"x/y.ipynb": build_notebook(linked), "x/images/d.png": FIGURE})},
            [FIGURE],
        ),
        "same-name": (
            {NOTEBOOK_FILE: build_notebook(pasted, attach(FIGURE), [second_cell])},
            [FIGURE, OTHER],
        ),
        "formats": (
            {NOTEBOOK_FILE: b"\xef\xbb\xbf" + build_notebook(formats_source, formats)},
            [WEBP, SVG],
        ),
        "in-question": (
            {NOTEBOOK_FILE: build_notebook(pasted, attach(FIGURE), in_question=True)},
            [FIGURE],
        ),
        "unreferenced": ({NOTEBOOK_FILE: build_notebook("Conclusion.", attach(FIGURE))}, [FIGURE]),
        "plot": (
            {NOTEBOOK_FILE: build_notebook("See below.", extra_cells=[plot_cell])},
            [FIGURE, SVG],
        ),
        "image-only": ({NOTEBOOK_FILE: build_notebook("", attach(FIGURE))}, [FIGURE]),
        "long": ({NOTEBOOK_FILE: build_notebook("word " * 30_000)}, []),
        "complex": ({NOTEBOOK_FILE: build_notebook("<b>" + r"\begin{a}" * 1500)}, []),
        "markup": ({NOTEBOOK_FILE: build_notebook("\n\n".join(ACTIVE_MARKUP))}, []),
    }


@pytest.fixture(scope="module")
def submissions(short_course):
    return create_submissions(
        synthetic_submissions.build_answered_notebook(short_course, ASSIGNMENT)
    )


@pytest.fixture(scope="module")
def graded(short_course, submissions, tmp_path_factory):
    cli = CourseCli(shutil.copytree(short_course, tmp_path_factory.mktemp("written") / "course"))
    for student_id, (files, _) in submissions.items():
        write_submission(cli.course, student_id, files)
    cli.summary = cli("grade", ASSIGNMENT)
    # Grading replaces a zipped notebook or one with a BOM. The replacement must keep the images.
    for student_id in ("zipped", "formats"):
        shutil.rmtree(cli.course / "autograded" / student_id)
    assert "Looked at 2 new or changed" in cli("grade", ASSIGNMENT)
    return cli


@pytest.fixture(scope="module")
def render_answer(graded):
    exporter = HTMLExporter(template_name="formgrade", extra_template_basedirs=[template_path])

    def render(student_id):
        """Return the first written answer in formgrader's page, without its collapsed source."""
        path = graded.course / "autograded" / student_id / ASSIGNMENT / NOTEBOOK_FILE
        notebook = nbformat.read(path, 4)
        notebook.cells = list_answer_cells(notebook)[:1]
        html, _ = exporter.from_notebook_node(notebook, {"index": 0, "total": 1})
        element = BeautifulSoup(html, "html.parser").select_one(".nbgrader_cell .rendered_html")
        for details in element.select("details"):
            details.decompose()
        return element

    return render


def get_first_question_id(course):
    released = synthetic_submissions.read_course_notebook(course, "release", ASSIGNMENT)
    return list_answer_cells(released)[0].id


def get_first_grade(cli, student_id):
    """Return whether the first written answer needs manual grading, and its score."""
    grade_id = get_first_question_id(cli.course)
    with open_gradebook(cli.course) as gradebook:
        grade = gradebook.find_grade(grade_id, ASSIGNMENT, ASSIGNMENT, student_id)
        return grade.needs_manual_grade, grade.score


@pytest.mark.parametrize(
    "student_id",
    [
        *("inline", "pasted", "img-tag", "file", "flattened", "zipped", "same-name", "formats"),
        *("in-question", "unreferenced", "plot", "image-only"),
    ],
)
def test_formgrader_displays_every_image_and_the_text(
    graded, submissions, render_answer, student_id
):
    element = render_answer(student_id)
    actual = [image["src"].partition(";base64,")[2] for image in element.select("img")]
    assert actual == list(map(encode_base64, submissions[student_id][1]))
    assert "Conclusion." in element.text or student_id == "image-only"
    assert get_first_grade(graded, student_id)[0]


def test_feedback_has_the_text_after_an_inline_image(graded):
    page = (graded.course / "feedback/inline" / ASSIGNMENT / f"{ASSIGNMENT}.html").read_text()
    assert "Conclusion." in page and encode_base64(PHOTO)[:50] not in page


def test_a_truncated_answer_is_flagged(graded, render_answer):
    assert "This answer is truncated at 100,000 characters" in render_answer("long").text[:100]
    assert [
        line.split("'")[1] for line in graded.summary.splitlines() if "(answer truncated)" in line
    ] == ["long"]


def test_an_answer_that_is_too_costly_to_parse_is_shown_as_text(render_answer):
    assert render_answer("complex").pre.text == "<b>" + r"\begin{a}" * 1500


def test_no_markup_is_active_in_formgrader_or_feedback(graded, render_answer):
    element = render_answer("markup")
    assert {tag.name for tag in element.find_all()} <= {"div", "p", "code", "pre", "mark", "strong"}
    assert not element.select("[href], [src], .mermaid")
    for expected in ACTIVE_MARKUP.values():
        assert expected in element.text
    for code in element.select("code"):  # MathJax skips these
        code.decompose()
    assert r"\frac" in element.text
    assert not any(command in element.text for command in (r"\href", r"\def", r"\style"))

    html = (graded.course / "feedback/markup" / ASSIGNMENT / f"{ASSIGNMENT}.html").read_text()
    page = BeautifulSoup(html, "html.parser")
    assert not page.select("script, [src], [href]:not([href^='#part-'])")
    assert "\n\n".join(ACTIVE_MARKUP) in page.text


def test_identities_stored_by_earlier_releases_keep_their_manual_grades(cli, submissions):
    stored_identities = {  # as version 0.2.0 wrote them
        "pasted": "![](attachment:image.png) Conclusion.\n\n(with images, 86d19159)",
        "inline": INLINE_ANSWER[:99_994] + " [cut]",
        "file": "![](images/d.png) Conclusion.",
    }
    for student_id in stored_identities:
        write_submission(cli.course, student_id, submissions[student_id][0])
    cli("grade", ASSIGNMENT)
    grade_id = get_first_question_id(cli.course)
    with open_gradebook(cli.course) as gradebook:
        assert (
            gradebook.db.get(GradingRecord, (ASSIGNMENT, "pasted")).get_cell_result(grade_id).answer
            == stored_identities["pasted"]
        )
        for student_id, identity in stored_identities.items():
            record = gradebook.db.get(GradingRecord, (ASSIGNMENT, student_id))
            record.cell_results = record.cell_results | {grade_id: CellResult(None, identity)}
        gradebook.db.commit()
    for student_id in stored_identities:
        cli.grade_manually(ASSIGNMENT, student_id, 1.5)
    cli("grade", ASSIGNMENT, "--force")
    assert [get_first_grade(cli, student_id) for student_id in stored_identities] == [
        (False, 1.5)
    ] * 3

    write_submission(cli.course, "file", {"images/d.png": OTHER})
    cli("grade", ASSIGNMENT)
    assert get_first_grade(cli, "file") == (True, 1.5)
