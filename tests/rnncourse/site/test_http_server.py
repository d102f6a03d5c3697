"""`rnncourse serve`."""

import re
import subprocess
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from rnncourse.errors import RnncourseError
from rnncourse.site.http_server import create_server
from support.cli_runner import CourseCli


@pytest.mark.slow
def test_serve_exposes_only_the_site_on_loopback(tmp_path):
    (tmp_path / "solutions/rnnref").mkdir(parents=True)
    (tmp_path / "_config.yml").write_text("secret")
    assert "`rnncourse build`" in CourseCli(tmp_path)("serve", status=1)
    (tmp_path / "_build/html").mkdir(parents=True)
    (tmp_path / "_build/html/index.html").write_text("the book")
    command = ["rnncourse", "serve", "--port", "0"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            assert urlopen(url).read() == b"the book"
            with pytest.raises(HTTPError, match="404"):
                urlopen(f"{url}../../_config.yml")
        finally:
            server.terminate()


def test_a_port_in_use_is_reported(tmp_path):
    with (
        create_server(tmp_path, "127.0.0.1", 0) as server,
        pytest.raises(RnncourseError, match=f"127.0.0.1:{server.server_port}"),
    ):
        create_server(tmp_path, "127.0.0.1", server.server_port)
