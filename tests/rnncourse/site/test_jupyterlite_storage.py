"""No work is lost in JupyterLite. These tests need no Python there, so Pyodide is not served."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from support import chromium
from support.jupyterlite_pages import (
    NOTEBOOK,
    TIMEOUT_MS,
    access_record,
    block_kernel,
    download_notebook,
    expect_text,
    open_stored_notebook,
    open_tab,
    store_notebook,
    type_text,
    wait_until_stored,
)

# A write reaches the database, but JupyterLite learns of it only after `releaseWrites()`. That is
# what a slow CPU does to the first save, while the page is busy rendering the notebook.
DELAY_WRITE_CALLBACKS = """
const released = new Promise((resolve) => (window.releaseWrites = resolve));
Object.defineProperty(IDBTransaction.prototype, "oncomplete", {
  set(callback) {
    const isFile = this.objectStoreNames.contains("files");
    this.addEventListener("complete", () => (isFile ? released.then(callback) : callback()));
  },
});"""

# No write arrives before the tab closes, and so none is reported as complete either.
STALL_WRITES = """() => {
  IDBObjectStore.prototype.put = () => ({});
  Object.defineProperty(IDBTransaction.prototype, "oncomplete", { set() {} });
}"""

# What a browser takes from a page that is served over plain http.
REMOVE_SECURE_CONTEXT = """
for (const name of ["locks", "serviceWorker", "storage"]) delete Navigator.prototype[name];
Object.defineProperty(window, "isSecureContext", { value: false });"""


@contextmanager
def create_context(browser):
    with chromium.create_offline_context(browser) as context:
        block_kernel(context)
        yield context


@pytest.fixture
def context(browser):
    with create_context(browser) as context:
        yield context


@pytest.fixture(scope="module")
def stored_page(browser, site_url):
    """Shared, since a page takes seconds to load. A test leaves no dialog open in it."""
    with create_context(browser) as context:
        yield open_stored_notebook(context, site_url)


def rename_notebook(page, name):
    page.locator("#jp-title h1").click()
    page.locator(".jp-Dialog input").fill(name)
    page.keyboard.press("Enter")


@pytest.mark.parametrize("protocol", ["https", "http"])
def test_a_second_tab_is_blocked_until_it_has_the_first_tabs_changes(context, site_url, protocol):
    if protocol == "http":
        context.add_init_script(REMOVE_SECURE_CONTEXT)
    first = open_stored_notebook(context, site_url)
    second = open_tab(context, site_url, f"./{NOTEBOOK}")
    notice = second.get_by_role("dialog", name="Already open in another tab")
    notice.or_(second.locator(".jp-CodeCell")).first.wait_for()
    assert second.locator(".jp-CodeCell").count() == 0
    if protocol == "http":
        expect(first.get_by_role("dialog")).to_contain_text("served over http")
        first.get_by_role("button", name="Continue").click()
    second.keyboard.press("Escape")
    expect(notice).to_be_visible(timeout=TIMEOUT_MS)

    type_text(first, "typed_in_first_tab")
    notice.get_by_role("button", name="Edit in this tab").click()
    expect_text(second, "typed_in_first_tab")
    first.get_by_role("dialog", name="Already open in another tab").wait_for()


def test_a_save_slower_than_the_autosave_interval_is_no_conflict(context, site_url):
    context.add_init_script(DELAY_WRITE_CALLBACKS)
    page = open_tab(context, site_url)
    type_text(page, "first_edit")
    wait_until_stored(page, site_url, "first_edit")
    # Timers fire in order and transactions run in order, so after these two lines the next
    # autosave has started and has read the file's modification time, if it is going to.
    page.evaluate("new Promise((resolve) => setTimeout(resolve, 2001))")
    access_record(page, site_url, NOTEBOOK)
    page.evaluate("releaseWrites()")
    assert page.locator(".jp-Dialog").all_inner_texts() == []
    type_text(page, "second_edit")
    page.keyboard.press("ControlOrMeta+s")
    wait_until_stored(page, site_url, "second_edit")
    assert page.get_by_role("dialog").all_inner_texts() == []


def test_text_typed_just_before_a_renamed_tab_closes_is_recovered(context, site_url):
    page = open_stored_notebook(context, site_url)
    rename_notebook(page, "my work.ipynb")
    expect(page.locator("#jp-title")).to_have_text("my work", timeout=TIMEOUT_MS)
    page.evaluate(STALL_WRITES)
    type_text(page, "last_edit")
    page.on("dialog", lambda dialog: dialog.accept())  # "Leave site?"
    restored_url = page.evaluate("location.href")
    with page.expect_event("close"):
        page.close(run_before_unload=True)

    page = context.new_page()
    assert page.goto(restored_url).ok
    page.locator(".jp-CodeCell").first.wait_for()
    assert "last_edit" in page.locator(".jp-Notebook").inner_text()
    assert page.get_by_role("dialog").all_inner_texts() == []


@pytest.mark.xdist_group("lite_storage")
def test_a_stored_notebook_downloads_while_the_site_is_unreachable(stored_page):
    stored_page.context.route("**/lite/files/*", lambda route: route.abort())
    assert "stored_answer" in download_notebook(stored_page).path().read_text()


@pytest.mark.xdist_group("lite_storage")
def test_a_notebook_replaced_while_it_is_open_keeps_both_versions(stored_page, site_url):
    store_notebook(stored_page, site_url, NOTEBOOK, "uploaded_answer", "2999-01-01T00:00:00.000Z")
    type_text(stored_page, "typed_answer")
    wait_until_stored(stored_page, site_url, "typed_answer")
    assert "uploaded_answer" in access_record(stored_page, site_url, "00_warmup (copy).ipynb")
    expect(stored_page.get_by_role("dialog")).to_contain_text("00_warmup (copy).ipynb")
    stored_page.get_by_role("button", name="OK").click()


@pytest.mark.xdist_group("lite_storage")
def test_a_rename_overwrites_no_other_file(stored_page, site_url):
    rename_notebook(stored_page, "other.ipynb")
    expect(stored_page.locator(".jp-Dialog")).to_contain_text("already exists", timeout=TIMEOUT_MS)
    assert "other_answer" in access_record(stored_page, site_url, "other.ipynb")
    stored_page.keyboard.press("Escape")
