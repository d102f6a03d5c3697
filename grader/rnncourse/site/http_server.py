"""`rnncourse serve`: an HTTP server for the site, since JupyterLite cannot run from file: URLs."""

from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from rnncourse.errors import RnncourseError


class SiteRequestHandler(SimpleHTTPRequestHandler):
    """Serves static files, with no caching and no log."""

    # Browsers require these MIME types, and the system's table may lack them.
    extensions_map = SimpleHTTPRequestHandler.extensions_map | {
        ".js": "text/javascript",
        ".mjs": "text/javascript",
        ".wasm": "application/wasm",
    }

    def end_headers(self) -> None:
        """Make browsers revalidate every file, so that a rebuild shows at once."""
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def handle(self) -> None:
        """Handle requests until the client disconnects, as it does on leaving a page."""
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Discard the message."""


class SiteServer(ThreadingHTTPServer):
    """A server with a long backlog, because a page requests dozens of files at once."""

    request_queue_size = 128


def create_server(directory: Path, host: str, port: int) -> SiteServer:
    """Return a server of `directory`, bound to `host` and `port`. Port 0 picks a free one."""
    try:
        return SiteServer((host, port), partial(SiteRequestHandler, directory=str(directory)))
    except OSError as error:
        raise RnncourseError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None
