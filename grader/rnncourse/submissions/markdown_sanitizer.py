"""Render a student's Markdown as inert HTML, with its images embedded.

formgrader does not sanitize Markdown cells, and its page has the instructor's privileges.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from html import escape, unescape
from urllib.parse import unquote

from bs4 import BeautifulSoup
from mistune import HTMLRenderer
from mistune.util import safe_entity, striptags
from nbconvert.filters.markdown_mistune import MarkdownWithMath

from rnncourse.submissions.images import Attachments, Image, extract_images, find_image_file

# MathJax commands that link, load code, set attributes or CSS, or affect the page's other formulas.
_UNSAFE_TEX = re.compile(
    r"\\(?:href|url|ref|eqref|label|require|includegraphics|style|class|cssId|data|html[A-Za-z]*"
    r"|bbox|f?colorbox|definecolor|enclose|unicode|mmlToken|toggle|(?:tool|text|math)tip|ce|pu"
    r"|[gex]?def|let|global|(?:begin|end)group|(?:re)?new(?:command|environment)"
    r"|DeclareMathOperator|Newextarrow)(?![A-Za-z])"
)
# From each of these, the parser may scan to the end of the text for a closing delimiter.
_SCANNING_TOKEN = re.compile(r"\\begin\{|\\\\[(\[]")
_MAX_SCANNED_CHARACTERS = 10_000_000
_IMG_TAG = re.compile(r"(<img\s[^<>]*>)", re.IGNORECASE)
_REMOTE_URL = re.compile(r"//|(?!file:)[a-z][a-z0-9+.-]+:", re.IGNORECASE)
# Containment keeps a formula with a huge offset or rule from covering the rest of the page.
_CONTAINER = '<div style="contain: paint; overflow-x: auto">{}</div>'


def sanitize_markdown(
    source: str, bundles: Mapping[str, object], files: Mapping[str, bytes], notebook_path: str
) -> str:
    """Return a Markdown cell's source that displays `source` and needs no attachments.

    Images are taken from the attachment `bundles`, or from `files` relative to `notebook_path`.
    """
    source, attachments = extract_images(source, bundles)
    html = InertRenderer(files, notebook_path).render_cell(source, attachments)
    return format_cell_source(html, source)


def format_cell_source(html: str, source: str) -> str:
    """Return a Markdown cell's source that formgrader renders as `html`, the inert `source`."""
    if html == "".join(f"<p>{paragraph}</p>\n" for paragraph in source.split("\n\n")):
        return source  # formgrader's parser, which is ours, finds no markup in it
    # Markdown does not display some text, such as a link's title or a table's surplus cells.
    html += f"<details><summary><small>Show the source</small></summary>{format_code(source)}"
    # Without a newline this is one HTML block, inside which no Markdown is parsed. nbconvert's
    # strip_files_prefix would search the whole line from each "[".
    html = _CONTAINER.format(f"{html}</details>").replace("[", "&#91;")
    return html.replace("\n", "&#10;").replace("\r", "&#13;")


def format_code(code: str) -> str:
    """Return `code` as an HTML code block."""
    return f"<pre><code>{escape(code)}</code></pre>\n"


def format_notice(message: str) -> str:
    """Return `message` as highlighted HTML, distinct from the student's text."""
    return f"<mark><code>[{escape(message)}]</code></mark>"


def format_image(image: Image, alt_text: str = "") -> str:
    """Return an <img> element that embeds `image` as a data URI."""
    return (
        f'<img src="data:{image.mime_type};base64,{image.encode_base64()}" '
        f'alt="{escape(alt_text)}" style="max-width: 100%">'
    )


class InertRenderer(HTMLRenderer):
    """Links and raw HTML become text. Only images from the submission are displayed."""

    def __init__(self, files: Mapping[str, bytes], notebook_path: str) -> None:
        super().__init__(escape=True)
        self.displayed_images: list[Image] = []
        self._files, self._notebook_path = files, notebook_path
        self._attachments: Attachments = {}
        self._referenced_names: set[str] = set()
        self._file_cache: Attachments = {}

    def render_cell(self, source: str, attachments: Attachments) -> str:
        """Return the HTML of `source`, followed by each attachment that it does not refer to."""
        self._attachments, self._referenced_names = attachments, set()
        html = self._render_markdown(source)
        for name in [name for name in attachments if name not in self._referenced_names]:
            label = format_notice(f"Attached, but not placed in the text: {name}")
            html += f"<p>{label}<br>{self._embed_image(attachments[name], name, name)}</p>\n"
        return html

    def text(self, text: str) -> str:
        """Escape `text`, and keep its character entities."""
        return safe_entity(text)

    def link(self, text: str, url: str, title: str | None = None) -> str:
        """Render `text` and `url` as text, followed by the image if `url` refers to one."""
        target = f"<code>{escape(unquote(url))}</code>"
        html = target if unescape(text) == url else f"{text} ({target})"
        image = self._find_image(url)
        return f"{html} {self._embed_image(image, url, '')}" if image else html

    def image(self, text: str, url: str, title: str | None = None) -> str:
        """Embed the image at `url`, or render a notice if the submission lacks it."""
        return self._embed_image(self._find_image(url), url, unescape(striptags(text)))

    def inline_html(self, html: str) -> str:
        """Escape `html`, except for <img> tags, whose images are embedded."""
        return "".join(
            (index % 2 and self._render_img_tag(piece)) or escape(piece)
            for index, piece in enumerate(_IMG_TAG.split(html))  # the tags are at odd indices
        )

    def block_html(self, html: str) -> str:
        """Render `html` as a paragraph, by the rules of `inline_html`."""
        return f"<p>{self.inline_html(html.strip())}</p>\n"

    def block_code(self, code: str, info: str | None = None) -> str:
        """Render `code` without the language in `info`, which could select Mermaid."""
        return format_code(code)

    def inline_math(self, body: str) -> str:
        """Render the inline formula `body`."""
        return _format_math(f"${body}$")

    def block_math(self, body: str) -> str:
        """Render the displayed formula `body`."""
        return _format_math(f"$${body}$$")

    def latex_environment(self, name: str, body: str) -> str:
        """Render the LaTeX environment `name` with the contents `body`."""
        return _format_math(f"\\begin{{{name}}}{body}\\end{{{name}}}")

    def _render_markdown(self, source: str) -> str:
        """Return HTML, or `source` as a code block if it is too costly or too deep to parse."""
        if len(_SCANNING_TOKEN.findall(source)) * len(source) <= _MAX_SCANNED_CHARACTERS:
            with suppress(RecursionError):
                html = MarkdownWithMath(renderer=self).render(source)
                return _disable_unsafe_tex(html.replace("<table>", '<table class="table">'))
        return format_notice("This text is too complex to format.") + format_code(source)

    def _render_img_tag(self, html: str) -> str | None:
        tag = BeautifulSoup(html, "html.parser").img
        if tag and (url := str(tag.get("src") or "")):
            return self._embed_image(self._find_image(url), url, str(tag.get("alt") or ""))
        return None

    def _find_image(self, url: str) -> Image | None:
        if url.startswith("attachment:"):
            name = url.removeprefix("attachment:")
            name = name if name in self._attachments else unquote(name)
            self._referenced_names.add(name)
            return self._attachments.get(name)
        if url not in self._file_cache and not _REMOTE_URL.match(url):
            self._file_cache[url] = find_image_file(url, self._files, self._notebook_path)
        return self._file_cache.get(url)

    def _embed_image(self, image: Image | None, url: str, alt_text: str) -> str:
        if image is None:
            is_remote = _REMOTE_URL.match(url) and not url.startswith(("attachment:", "data:"))
            cause = "Remote image, not loaded" if is_remote else "Missing or unsupported image"
            return format_notice(f"{cause}: {unquote(url)}")
        if image in self.displayed_images:  # or repeated references would multiply the page's size
            return format_notice(f"The same image as above: {unquote(url)}")
        self.displayed_images.append(image)
        return format_image(image, alt_text)


def _format_math(tex: str) -> str:
    """MathJax skips <code> elements."""
    html = escape(tex, quote=False)
    return f"<code>{html}</code>" if _UNSAFE_TEX.search(tex) else html


def _disable_unsafe_tex(html: str) -> str:
    """MathJax also finds formulas in what the Markdown parser took for plain text."""
    if not _UNSAFE_TEX.search(html):
        return html
    document = BeautifulSoup(html, "html.parser")
    for node in document.find_all(string=_UNSAFE_TEX):
        if not node.find_parent("code"):
            node.wrap(document.new_tag("code"))
    return str(document)
