"""Cross-references from an exercise to the book, which must also work outside Sphinx."""

import re
from collections import Counter
from pathlib import Path

from rnncourse.errors import RnncourseError

# label -> (page, anchor, link text)
LinkTargets = dict[str, tuple[str, str, str]]

_ROLE = re.compile(r"\{(?:eq|ref)\}`([\w-]+)`")
_EQUATION, _SECTION = r"\$\$ *\(([\w-]+)\) *$", r"^\(([\w-]+)\)=\n+#+ (.+)$"
_HEADING = r"^(?:\(([\w-]+)\)=\n+)?(#+) (.+)$"
_CODE_BLOCK = re.compile(r"^```(?:\{code-cell\}|\w).*?^```$", re.M | re.S)
_LINK = re.compile(r"\[([^\[\]]+)\]\(\.\./book/(\w+)\.md(#[\w-]+)?\)")


class UnknownLabelError(RnncourseError):
    """An exercise text or a hint refers to a label that no chapter defines."""


def parse_chapter_number(page: str) -> int | None:
    """Return 4 for the `page` "04_lstm", and None for a page that is not a chapter."""
    match = re.match(r"(\d\d)_", page)
    return int(match[1]) if match else None


def find_link_targets(book_directory: Path) -> LinkTargets:
    """Return every labelled equation and section, with equations numbered as on the site."""
    targets, equation_counts = {}, Counter[int | None]()
    for path in sorted(book_directory.glob("*.md")):
        text, page = path.read_text(encoding="utf-8"), path.stem
        chapter = parse_chapter_number(page)
        for label in re.findall(_EQUATION, text, re.M):
            equation_counts[chapter] += 1
            targets[label] = page, f"equation-{label}", f"({chapter}.{equation_counts[chapter]})"
        for label, title in re.findall(_SECTION, text, re.M):
            targets[label] = page, label, title
    return targets


def find_enclosing_sections(book_directory: Path) -> LinkTargets:
    """Map every label in `book_directory` to the innermost labelled section that contains it.

    A subsection's title is prefixed with its section's, since many are called "The backward pass".
    An equation in an unlabelled section gets that section's title and its own anchor.
    """
    sections = {}
    for path in sorted(book_directory.glob("*.md")):
        text = _CODE_BLOCK.sub("", path.read_text(encoding="utf-8"))
        headings = {1: ("", path.stem)}  # level -> (label, title) of the enclosing headings
        for label, hashes, title, equation in re.findall(f"{_HEADING}|{_EQUATION}", text, re.M):
            if hashes:
                headings = {level: headings[level] for level in headings if level < len(hashes)}
                headings[len(hashes)] = label, title
            if label or equation:
                depth = max(level for level in headings if headings[level][0] or level <= 2)
                levels = [level for level in headings if min(2, depth) <= level <= depth]
                full_title = ": ".join(headings[level][1] for level in levels)
                anchor = headings[depth][0] or f"equation-{equation}"
                sections[label or equation] = path.stem, anchor, full_title
    return sections


def find_referenced_labels(markdown: str) -> list[str]:
    """Return the label of each {eq} and {ref} role in `markdown`."""
    return _ROLE.findall(markdown)


def resolve_references(markdown: str, targets: LinkTargets) -> str:
    """Replace the {eq} and {ref} roles in `markdown` with links to the chapters' source files."""

    def format_link(role: re.Match[str]) -> str:
        if role[1] not in targets:
            raise UnknownLabelError(
                f"An exercise text or a hint refers to {role[0]}, which no chapter defines."
            )
        page, anchor, link_text = targets[role[1]]
        return f"[{link_text}](../book/{page}.md#{anchor})"

    return _ROLE.sub(format_link, markdown)


def format_references_as_text(text: str, targets: LinkTargets) -> str:
    """Replace the roles in `text` with plain text: (4.12), or a section's title in quotes."""
    quoted = re.sub(r"\{ref\}`[\w-]+`", r"“\g<0>”", text)
    return rewrite_links_for_site(resolve_references(quoted, targets), None)


def rewrite_links_for_site(markdown: str, site_url: str | None) -> str:
    """Point the book links in `markdown` at `site_url`. With None, keep only their text."""
    if site_url is None:
        return _LINK.sub(r"\1", markdown)
    book_url = f"{site_url.rstrip('/')}/book"
    return _LINK.sub(
        lambda link: f"[{link[1]}]({book_url}/{link[2]}.html{link[3] or ''})", markdown
    )


def make_links_relative(markdown: str) -> str:
    """Point the book links in `markdown` at built pages, in a form that MyST leaves unresolved."""
    return _LINK.sub(r"[\1](../book/\2.html\3){.external}", markdown)
