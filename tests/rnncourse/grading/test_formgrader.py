"""Manual grading, in a real browser against a real Jupyter server on loopback."""

import base64
import json
import os
import secrets
import subprocess
import time

import pytest

from rnncourse.demo import synthetic_submissions
from support.helpers import (
    get_max_scores,
    get_task_scores,
    list_answer_cells,
    open_gradebook,
    submit_notebook,
)

A = "04_lstm"
PIXEL = "R0lGODlhAQABAAAAACwAAAAAAQABAAACAkQBADs="


@pytest.fixture
def formgrader(cli, browser, tmp_path):
    """Yield an authenticated page, and formgrader's URL."""
    token, runtime_directory = secrets.token_hex(), tmp_path / "runtime"
    flags = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    variables = {"JUPYTER_TOKEN": token, "JUPYTER_RUNTIME_DIR": str(runtime_directory)}
    with subprocess.Popen(
        ["jupyter", "server", *flags], cwd=cli.course, env=os.environ | variables
    ) as server:
        try:
            while not (
                paths := [p for p in runtime_directory.glob("jpserver-*.json") if p.stat().st_size]
            ):
                assert server.poll() is None
                time.sleep(0.1)
            url = f"http://127.0.0.1:{json.loads(paths[0].read_text())['port']}"
            page = browser.new_page()
            page.route(lambda target: not target.startswith(url), lambda route: route.abort())
            page.goto(f"{url}/formgrader?token={token}")
            yield page, f"{url}/formgrader"
            page.close()
        finally:
            server.terminate()


def test_a_score_entered_in_formgrader_survives_a_regrade_and_reaches_the_export(cli, formgrader):
    course = cli.course
    notebook = synthetic_submissions.build_answered_notebook(course, A)
    first_answer, second_answer = list_answer_cells(notebook)
    first_answer.source = (
        'Mine. <img src=x onerror="window.ran = true">'
        " [link](javascript:alert(3)) ![](https://example.invalid/a.png)"
        " <b onclick=x>bold</b> ![a file](images/d.gif)"
    )
    second_answer.source = "![a photo](attachment:a.gif) ![lost](attachment:b.svg)"
    second_answer.attachments = {"a.gif": {"image/gif": PIXEL}}
    notebook_path = submit_notebook(course, "ada", A, notebook)
    image_path = notebook_path.parent / "images/d.gif"
    image_path.parent.mkdir()
    image_path.write_bytes(base64.b64decode(PIXEL))
    cli("grade", A)
    with open_gradebook(course) as gradebook:
        submission = gradebook.find_submission_notebook(A, A, "ada").id

    page, url = formgrader
    page.goto(f"{url}/submissions/{submission}/", wait_until="networkidle")
    assert "lstm_step passes every case" in page.inner_text("body")
    assert page.locator(".nbgrader_cell :is(a[href], img[src^=http], [onclick])").count() == 0
    assert "link (javascript:alert(3))" in page.inner_text("body")
    assert "<b onclick=x>bold</b>" in page.inner_text("body")
    assert page.get_by_alt_text("a file").evaluate("image => image.naturalWidth") == 1
    assert PIXEL in page.get_by_alt_text("a photo").get_attribute("src")
    assert not page.evaluate("window.ran")
    for answer, score in zip(list_answer_cells(notebook), ["1.5", "2"], strict=True):
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.fill(f"input#{answer.id}", score)
            page.press(f"input#{answer.id}", "Tab")
    assert cli.export_rows()["ada"]["score"] == "15.5"

    page.goto(f"{url}/manage_submissions/{A}", wait_until="networkidle")
    with page.expect_response(lambda response: response.url.endswith("/autograde")) as regrade:
        page.click("td.autograde a")
    assert regrade.value.json()["success"], regrade.value.json()
    assert get_task_scores(course, A, "ada") == get_max_scores(A)
    cli("grade", A, "--force")
    row = cli.export_rows()["ada"]
    assert (row["status"], row["score"]) == ("graded", "15.5")
