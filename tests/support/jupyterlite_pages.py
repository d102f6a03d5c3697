"""JupyterLite pages and their storage, for the tests in a browser."""

import json
from urllib.parse import urlsplit

from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

from support.chromium import TIMEOUT_MS

NOTEBOOK = "00_warmup.ipynb"
PYODIDE_URL_PATTERN = "**/pyodide/pyodide.mjs"

# Reads or writes one record. The database's name and the record's format are those of release
# 0.2.0, whose stored work must still open.
ACCESS_RECORD = """async ([baseUrl, path, record]) => {
  const request = indexedDB.open(`JupyterLite Storage - ${baseUrl}`);
  request.onupgradeneeded = () => request.result.createObjectStore("files");
  await new Promise((resolve) => (request.onsuccess = resolve));
  const transaction = request.result.transaction("files", "readwrite");
  if (record) transaction.objectStore("files").put(record, path);
  const read = transaction.objectStore("files").get(path);
  await new Promise((resolve) => transaction.addEventListener("complete", resolve));
  request.result.close();
  return JSON.stringify(read.result ?? null);
}"""


def open_tab(context, site_url, path=NOTEBOOK):
    page = context.new_page()
    page.goto(f"{site_url}lite/notebooks/index.html?path={path}")
    return page


def block_kernel(context):
    """Keep Pyodide from loading in `context`. Starting it is most of the cost of a page."""
    context.route(PYODIDE_URL_PATTERN, lambda route: route.abort())


def download_notebook(page):
    """Choose File > Download, and return the download."""
    page.get_by_role("menuitem", name="File").click()
    with page.expect_download() as download:
        page.get_by_role("menuitem", name="Download", exact=True).click()
    return download.value


def type_text(page, text):
    page.locator(".jp-CodeCell .cm-content:not([aria-readonly=true])").first.click()
    page.keyboard.insert_text(text)


def expect_text(page, text):
    page.locator(".jp-CodeCell").first.wait_for()
    expect(page.locator(".jp-Notebook")).to_contain_text(text, timeout=TIMEOUT_MS)


def access_record(page, site_url, path, record=None):
    return page.evaluate(ACCESS_RECORD, [f"{urlsplit(site_url).path}lite/", path, record])


def wait_until_stored(page, site_url, text, path=NOTEBOOK):
    """Wait until the browser's storage has `text` in `path`. No error dialog may open meanwhile."""
    for _ in range(TIMEOUT_MS // 200):
        assert page.locator(".jp-Dialog").all_inner_texts() == []
        if text in access_record(page, site_url, path):
            return
        page.wait_for_timeout(200)
    raise AssertionError(f"{text!r} was not saved in {path} within {TIMEOUT_MS} ms")


def store_notebook(page, site_url, path, source, modified="2026-01-05T10:00:00.000Z"):
    content = json.loads(json.dumps(new_notebook(cells=[new_code_cell(source)])))
    content["metadata"]["kernelspec"] = {"name": "python", "display_name": "Python (Pyodide)"}
    record = {"name": path, "path": path, "created": modified, "last_modified": modified}
    record |= {"type": "notebook", "format": "json", "content": content, "writable": True}
    access_record(page, site_url, path, record | {"mimetype": "application/x-ipynb+json"})


def open_stored_notebook(context, site_url):
    """Return a tab with a notebook that a student stored before the site was last built."""
    page = context.new_page()
    page.goto(f"{site_url}lite/lite.js")
    store_notebook(page, site_url, NOTEBOOK, "stored_answer = 1")
    store_notebook(page, site_url, "other.ipynb", "other_answer = 2")
    page.goto(f"{site_url}lite/notebooks/index.html?path={NOTEBOOK}")
    expect_text(page, "stored_answer")
    return page
