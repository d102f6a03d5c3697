"""Write the book as LaTeX, with the site's numbering. `course.sty` defines its appearance."""

from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.writers.latex import LaTeXTranslator

from rnncourse.site.pdf.transforms import format_heading_arguments
from rnnlab import plots

# node type -> (Sphinx's figure type, LaTeX's counter)
_NUMBERED_NODES = {
    "math_block": ("displaymath", "equation"),
    "figure": ("figure", "figure"),
    "table": ("table", "table"),
}


class BookTranslator(LaTeXTranslator):
    """Sphinx's translator, with the book's chapter headings, numbering and page references."""

    def dispatch_visit(self, node: nodes.Node) -> None:
        """Make LaTeX print the site's number, not its own counter, for a numbered `node`."""
        if isinstance(node, nodes.Element) and node.tagname in _NUMBERED_NODES and node["ids"]:
            figure_type, counter = _NUMBERED_NODES[node.tagname]
            page_numbers = self.builder.env.toc_fignumbers.get(self.curfilestack[-1], {})
            if number := page_numbers.get(figure_type, {}).get(node["ids"][0]):
                self.body.append(rf"\gdef\the{counter}{{{'.'.join(map(str, number))}}}")
        super().dispatch_visit(node)

    def visit_title(self, node: nodes.Element) -> None:
        """Write a page's title as the heading of a chapter or of a chapter's continuation."""
        is_section_title = isinstance(node.parent, nodes.section) and not self.this_is_the_title
        if is_section_title and self.sectionlevel == self.top_sectionlevel:
            chapter_title = node.parent.get("chapter_title")
            command = r"\coursesubpage" if chapter_title else r"\coursechapter"
            arguments = format_heading_arguments(node.astext(), chapter_title)
            self.body.append(f"{command}{arguments}\n{self.hypertarget_to(node.parent)}")
            raise nodes.SkipNode
        super().visit_title(node)

    def depart_reference(self, node: nodes.Element) -> None:
        """Append the page number to a link to a section, because sections are not numbered."""
        super().depart_reference(node)
        page, _, anchor = node.get("refuri", "").removeprefix("%").partition("#")
        if "refid" in node:
            page, anchor = self.curfilestack[-1], node["refid"]
        label = self.builder.env.domaindata["std"]["labels"].get(anchor, ())
        is_section = label[:2] == (page, anchor) and not anchor.startswith("ch-")
        if is_section and not self.in_title:
            self.body.append(rf" (p.~\pageref*{{{self.idescape(f'{page}:{anchor}')}}})")


def add_style(app: Sphinx, config: Config) -> None:
    """Add `course.sty` and the colours of `rnnlab.plots` to the preamble in `config`."""
    config.latex_additional_files = [str(Path(__file__).with_name("course.sty"))]
    config.latex_elements["preamble"] = r"\usepackage{course}" + "".join(
        rf"\gatecolour{{{name}}}{{{getattr(plots, name.upper()).removeprefix('#')}}}"
        for name in ("blue", "orange", "green", "purple")
    )


def write_glyph_list(app: Sphinx, error: Exception | None) -> None:
    """Declare each character that may need a fallback font, since XeTeX has no font fallback."""
    if not error:
        text = (app.outdir / app.config.latex_documents[0][1]).read_text(encoding="utf-8")
        glyphs = sorted(char for char in set(text) if char > "ÿ" and char not in "–—‘’“”…")
        lines = (rf"\newunicodechar{{{char}}}{{\anyfont{{{char}}}}}" + "\n" for char in glyphs)
        (app.outdir / "glyphs.tex").write_text("".join(lines), encoding="utf-8")
