"""The Jinja environment of the HTML templates in this directory."""

import jinja2

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("rnncourse", "reports"),
    autoescape=True,  # names, answers and comments are untrusted text
    undefined=jinja2.StrictUndefined,  # or a renamed attribute would silently render as nothing
    trim_blocks=True,
    lstrip_blocks=True,
)
