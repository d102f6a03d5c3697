"""Python in JupyterLite: its start-up, its files, and stopping it. The tests share one kernel."""

import base64
import json

import pytest
from playwright.sync_api import expect

from support import chromium
from support.jupyterlite_pages import TIMEOUT_MS, access_record, open_stored_notebook

pytestmark = pytest.mark.xdist_group("lite_kernel")

SOLVE_AFFINE = """\
import rnnlab
def affine(x, W, b):
    return x @ W.T + b
rnnlab.check("affine", globals())"""

# Another tab's kernel takes the lock, as it does before it reads my_answers.py.
HOLD_ANSWERS_LOCK = """() => new Promise((granted) => {
  const hold = () => new Promise((release) => granted(void (window.releaseLock = release)));
  navigator.locks.request("rnnlab:/drive/my_answers.py", hold);
})"""
IS_WAITING_OR_FINISHED = """async () =>
  (await navigator.locks.query()).pending.length > 0 ||
  !document.querySelector(".jp-InputPrompt").innerText.includes("*")"""
DELETE_ANSWERS = """async () => {
  const { name } = (await indexedDB.databases()).find(({ name }) => name.includes("JupyterLite"));
  const request = indexedDB.open(name);
  await new Promise((resolve) => (request.onsuccess = resolve));
  request.result.transaction("files", "readwrite").objectStore("files").delete("my_answers.py");
  request.result.close();
}"""


@pytest.fixture(scope="module")
def page(browser, site_url):
    with chromium.create_offline_context(browser) as context:
        page = open_stored_notebook(context, site_url)
        chromium.wait_for_kernel(page)
        yield page


def replace_source(page, source):
    page.locator(".jp-CodeCell .cm-content").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(source)


def run_source(page, source):
    replace_source(page, source)
    return chromium.run_active_cell(page)


def read_answers(page, site_url):
    record = json.loads(access_record(page, site_url, "my_answers.py"))
    is_base64 = record["format"] == "base64"
    return base64.b64decode(record["content"]).decode() if is_base64 else record["content"]


def test_matplotlib_can_be_imported_before_rnnlab(page):
    source = "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.imshow([[0, 1]]);"
    output = run_source(page, source)
    expect(output).to_contain_text("Drawn without matplotlib", timeout=TIMEOUT_MS / 10)
    assert output.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)")


def test_an_answer_that_another_tab_is_saving_is_kept(page, site_url):
    page.evaluate(HOLD_ANSWERS_LOCK)
    replace_source(page, SOLVE_AFFINE)
    page.keyboard.press("Control+Enter")
    for _ in range(TIMEOUT_MS // 200):
        page.wait_for_timeout(200)
        if page.evaluate(IS_WAITING_OR_FINISHED):
            break
    record = {"name": "my_answers.py", "path": "my_answers.py", "type": "file", "format": "text"}
    access_record(page, site_url, "my_answers.py", record | {"content": "# %% answer: other\n1\n"})
    page.evaluate("releaseLock()")
    expect(page.locator(".jp-CodeCell")).to_contain_text("Saved to", timeout=TIMEOUT_MS / 5)
    answers = read_answers(page, site_url)
    assert "answer: other" in answers and "answer: affine" in answers


def test_an_answer_is_saved_after_another_tab_deleted_the_file(page, site_url):
    run_source(page, "open('my_answers.py', 'a').close()")
    page.evaluate(DELETE_ANSWERS)
    expect(run_source(page, SOLVE_AFFINE)).to_contain_text("Saved to", timeout=TIMEOUT_MS / 10)
    assert "answer: affine" in read_answers(page, site_url)


def test_stop_ends_an_infinite_loop(page):
    replace_source(page, "print('loop', 'started')\nwhile True: pass")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".jp-CodeCell")).to_contain_text("loop started", timeout=TIMEOUT_MS)
    page.locator("[data-command='notebook:interrupt-kernel']").first.click()
    dialog = page.get_by_role("dialog", name="Stop the running cell?")
    expect(dialog).to_be_visible(timeout=TIMEOUT_MS / 10)
    (worker,) = page.workers
    with worker.expect_event("close", timeout=TIMEOUT_MS), page.expect_worker():
        dialog.get_by_role("button", name="Restart Python").click()
    assert "while True" in page.locator(".cm-content").first.inner_text()
