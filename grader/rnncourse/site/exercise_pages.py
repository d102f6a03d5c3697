"""An exercise's page: its notebook as static text, under buttons that run or download it."""

import json
import os
from html import escape
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from rnncourse.authoring import book_links, bootstrap_cell
from rnncourse.authoring.published_urls import (
    DOWNLOADS_DIRECTORY,
    PublishedUrls,
    read_published_urls,
)
from rnncourse.site.exercise_downloads import get_catch_up_path
from rnncourse.site.jupyterlite.app_builder import LITE_DIRECTORY, build_lite_and_downloads


def render_launch_buttons(name: str, html_directory: Path, urls: PublishedUrls) -> str:
    """Return the HTML that launches the exercise `name`, whose files are in `html_directory`."""
    zip_path, catch_up_path = f"{DOWNLOADS_DIRECTORY}/{name}.zip", get_catch_up_path(name)
    megabytes = (html_directory / zip_path).stat().st_size / 1e6
    links = [
        ("primary", f"../{LITE_DIRECTORY}/notebooks/index.html?path={name}.ipynb", "Run it here"),
        ("outline-primary", f"../{zip_path}", f"Download ({megabytes:.1f} MB)"),
        ("outline-primary", urls.get_colab_url(name), "Open in Colab"),
    ]
    buttons = " ".join(
        f'<a class="sd-btn sd-btn-{style} sd-mb-1" href="{escape(url)}">{label}</a>'
        for style, url, label in links
        if url
    )
    notes = (
        "In the browser there is nothing to install and your work is kept, but most experiments "
        "are cut short. To run them in full, unpack the download and in its folder run "
        "<code>pip install -r requirements.txt</code> and <code>jupyter lab</code>."
    )
    if (html_directory / catch_up_path).exists():
        notes += (
            f' To go on without finishing, put <a href="../{catch_up_path}" download>the catch-up '
            "file</a>, which holds the answers, beside a later notebook."
        )
    return f'<div class="ways"><p class="sd-mb-1">{buttons}</p><p><small>{notes}</small></p></div>'


def publish_exercises(app: Sphinx) -> dict[str, str]:
    """Build JupyterLite and the downloads, and return the launch buttons' HTML by page."""
    urls = read_published_urls(app.srcdir)
    # The Pages workflow passes the site's URL in the environment.
    urls = urls._replace(site=urls.site or os.environ.get("RNNCOURSE_SITE") or None)
    # Only the notebooks in the table of contents: a solved copy may be in the same directory.
    pages = map(Path, app.config.external_site_map)
    names = [page.stem for page in pages if page.parts[0] == "exercises"]
    build_lite_and_downloads(app.srcdir, names, app.outdir, urls, app.config.open_course is True)
    return {f"exercises/{name}": render_launch_buttons(name, app.outdir, urls) for name in names}


def strip_notebook(app: Sphinx, docname: str, source: list[str]) -> None:
    """Remove the bootstrap code and the empty written answers, which a static page cannot use."""
    if docname.startswith("exercises/"):
        notebook = json.loads(source[0])
        notebook["cells"] = [
            cell
            for cell in notebook["cells"]
            if cell["cell_type"] != "markdown"
            or not cell["metadata"].get("nbgrader", {}).get("solution")
        ]
        for cell in notebook["cells"]:
            convert = (
                book_links.make_links_relative
                if cell["cell_type"] == "markdown"
                else bootstrap_cell.strip_bootstrap_code
            )
            cell["source"] = convert("".join(cell["source"]))
        source[0] = json.dumps(notebook)


def insert_launch_buttons(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Insert the launch buttons of `page`, if it has any, under its title."""
    if buttons := context["launch_buttons"].get(page):
        context["body"] = context["body"].replace("</h1>", f"</h1>{buttons}", 1)
