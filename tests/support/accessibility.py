"""Run axe-core, from its makers' npm package, on a page in the browser."""

import functools

from rnnlab.data.downloads import DataPackage, fetch_package, read_members

AXE_PACKAGE = DataPackage(
    "https://registry.npmjs.org/axe-core/-",
    "axe-core-4.14.1.tgz",
    "e6b0ce02b84d892e2e33e403485e7f3d6c29e2be6df65daf44d89ba564139745",
)

# Most of a chapter's elements are MathJax's glyphs, which inherit their colour and are hidden from
# screen readers. Empty boxes of the same size make axe several times faster.
EMPTY_FORMULAS = """() => {
    const formulas = [...document.querySelectorAll("mjx-math")];
    const boxes = formulas.map(formula => formula.getBoundingClientRect());
    formulas.forEach((formula, index) => {
        const {width, height} = boxes[index];
        formula.parentNode.replaceChildren(formula);
        formula.replaceChildren();
        formula.style.cssText = `width: ${width}px; height: ${height}px`;
    });
}"""

# Half of the other elements are syntax tokens. Within a code block, tokens of one class have the
# same colours, so one of each is kept: the longest of those that are not scrolled out of view.
UNWRAP_REPEATED_TOKENS = """() => {
    const repeated = [];
    for (const block of document.querySelectorAll(".highlight > pre")) {
        const {right} = block.getBoundingClientRect();
        const isInView = token => token.getBoundingClientRect().right <= right;
        const rank = token => [isInView(token) ? token.textContent.length : 0, token];
        const tokens = [...block.querySelectorAll(":scope > span[class]:not([style], :has(*))")];
        const classes = new Set();
        for (const [, token] of tokens.map(rank).sort(([a], [b]) => b - a)) {
            if (classes.has(token.className)) repeated.push(token);
            classes.add(token.className);
        }
    }
    for (const token of repeated) token.replaceWith(token.textContent);
    for (const block of document.querySelectorAll(".highlight > pre")) block.normalize();
}"""

# A theme changes only colours, so the second theme needs only the rules about colour.
RUN_AXE = """async () => {
    const minorRules = axe._audit.rules.filter(rule => ["minor", "moderate"].includes(rule.impact));
    const optionsByTheme = {
        light: {rules: Object.fromEntries(minorRules.map(rule => [rule.id, {enabled: false}]))},
        dark: {runOnly: ["color-contrast", "link-in-text-block"]},
    };
    const results = [];
    for (const [theme, options] of Object.entries(optionsByTheme)) {
        document.documentElement.dataset.theme = theme;
        const {violations} = await axe.run({resultTypes: ["violations"], ...options});
        for (const {id, nodes} of violations)
            results.push([theme, id, nodes[0].html.slice(0, 200), nodes[0].failureSummary]);
    }
    return results;
}"""


@functools.cache
def _read_axe_script():
    return read_members(fetch_package(AXE_PACKAGE), "axe.min.js")[0].decode()


def find_violations(page):
    """Return [theme, rule id, HTML, summary] for each serious or critical violation in `page`.

    This destroys the page's formulas and syntax highlighting.
    """
    page.add_style_tag(content="*, ::before, ::after { transition: none !important }")
    for script in (EMPTY_FORMULAS, UNWRAP_REPEATED_TOKENS, _read_axe_script()):
        page.evaluate(script)
    return page.evaluate(RUN_AXE)
