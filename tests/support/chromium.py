"""The built site in headless Chromium, for the tests and for `benchmarks/browser.py`."""

import os
import shutil
import socket
import threading
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from rnncourse.site import http_server

CHROMIUM_PATH = os.environ.get("CHROMIUM") or shutil.which("chromium")
MISSING_CHROMIUM_MESSAGE = "Chromium is not installed; put it on PATH, or set $CHROMIUM to its path"
TIMEOUT_MS = 300_000  # a kernel takes minutes to start on a busy machine

_IDLE_INDICATOR = '.jp-Notebook-ExecutionIndicator[data-status="idle"]'
_HAS_NEW_EXECUTION_COUNT = r"""([prompt, oldText]) =>
    prompt.innerText != oldText && /\[\d+\]/.test(prompt.innerText)"""
# Without a GPU, JupyterLite's spinners take as much CPU as its kernel.
_DISABLE_ANIMATIONS = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("*, ::before, ::after { animation: none !important }");
    document.adoptedStyleSheets.push(sheet);
}"""


@contextmanager
def launch_browser():
    """Yield a headless Chromium."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM_PATH, args=["--disable-background-networking"]
        )


@contextmanager
def serve_site(html_directory):
    """Serve `html_directory` on loopback, under a sub-path as on a shared host. Yield its URL."""
    with http_server.create_server(html_directory.parent, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{html_directory.name}/"
        finally:
            server.shutdown()


@contextmanager
def create_offline_context(browser):
    """Yield a context of `browser` with empty storage, which can reach no other host."""
    with socket.socket() as proxy_socket:  # bound but not listening, so it refuses connections
        proxy_socket.bind(("127.0.0.1", 0))
        proxy_url = f"http://127.0.0.1:{proxy_socket.getsockname()[1]}"
        with browser.new_context(proxy={"server": proxy_url, "bypass": "127.0.0.1"}) as context:
            context.set_default_timeout(TIMEOUT_MS)
            context.add_init_script(_DISABLE_ANIMATIONS)
            yield context


def wait_for_kernel(page):
    """Wait until the kernel of the notebook in `page` has started and is idle."""
    page.locator(_IDLE_INDICATOR).wait_for()


def open_notebook(page, site_url, name):
    """Open the exercise `name` in `page`, and wait for its kernel."""
    page.goto(f"{site_url}lite/notebooks/index.html?path={name}.ipynb")
    wait_for_kernel(page)


def run_active_cell(page):
    """Run the code cell that has the cursor, and return its output area once it has finished."""
    cell = page.locator(".jp-CodeCell.jp-mod-active")
    prompt = cell.locator(".jp-InputPrompt")
    arguments = [prompt.element_handle(), prompt.inner_text()]
    page.keyboard.press("Control+Enter")
    page.wait_for_function(_HAS_NEW_EXECUTION_COUNT, arg=arguments, polling=25)
    return cell.locator(".jp-OutputArea").first
