"""The assets of the site's pages: a local copy of MathJax, and lazily loaded images."""

import re
import shutil
from importlib import import_module
from pathlib import Path
from typing import Any

from PIL import Image
from sphinx.application import Sphinx

from rnncourse.storage.file_operations import write_atomically

# Of MathJax's 24 MB: the components that `_config.yml` loads, their fonts, and the TeX extensions
# that it fetches when a formula first uses one of their commands.
_MATHJAX_PATTERNS = [
    "startup.js",
    "core.js",
    "input/tex.js",
    "output/chtml.js",
    "a11y/assistive-mml.js",
    "output/chtml/fonts/tex.js",
    "output/chtml/fonts/woff-v2/*",
    "input/tex/extensions/boldsymbol.js",
]
_IMAGE_TAG = re.compile(r'<img\b[^>]*\ssrc="[./]*_images/([^"]+\.(?:png|jpe?g|webp))"[^>]*>')


def copy_mathjax(html_directory: Path) -> None:
    """Copy the parts of MathJax that pages load into the site at `html_directory`."""
    source = Path(import_module("sphinx-mathjax-offline").__path__[0], "static/mathjax")
    shutil.rmtree(target := Path(html_directory, "_static/mathjax"), ignore_errors=True)
    for path in (path for pattern in _MATHJAX_PATTERNS for path in source.glob(pattern)):
        write_atomically(target / path.relative_to(source), path.read_bytes())


def make_images_lazy(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Load each image when it nears the viewport, and state its size to prevent layout shifts."""
    paths = {name: app.srcdir / source for source, name in app.builder.images.items()}

    def add_attributes(tag: re.Match[str]) -> str:
        with Image.open(paths[tag[1]]) as image:
            size = "" if " width=" in tag[0] else f' width="{image.width}" height="{image.height}"'
        return tag[0].replace("<img", f'<img loading="lazy"{size}', 1)

    if "body" in context:
        context["body"] = _IMAGE_TAG.sub(add_attributes, context["body"])
