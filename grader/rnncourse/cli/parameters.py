"""The options and parameter types that several commands share."""

from collections.abc import Callable
from pathlib import Path

import click

Callback = Callable[..., None]
INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def normalize_assignment_name(text: str) -> str:
    """Return `text` in lower case, without the suffix that a shell's completion adds."""
    return text.rstrip("/").removesuffix(".ipynb").lower()


def create_names_option(flag: str, help_text: str) -> Callable[[Callback], Callback]:
    """Return a repeatable option that takes comma-separated assignment names."""
    return click.option(flag, multiple=True, metavar="A,B", callback=_parse_names, help=help_text)


def create_output_option(default: str) -> Callable[[Callback], Callback]:
    """Return the option `--to`. `default` describes the path that is used without it."""
    path_type = click.Path(dir_okay=False, path_type=Path)
    help_text = f"The file to write.  [default: {default}]"
    return click.option("--to", "output_path", type=path_type, help=help_text)


def _parse_names(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[str]:
    names = (name.strip() for value in values for name in value.split(","))
    return [normalize_assignment_name(name) for name in names if name]


def _validate_site_url(_: click.Context, __: click.Parameter, url: str | None) -> str | None:
    if url is not None and not url.startswith(("https://", "http://")):
        raise click.BadParameter(f"{url!r} must start with https:// or http://")
    return url


SITE_OPTION = click.option(
    "--site",
    "site_url",
    metavar="URL",
    callback=_validate_site_url,
    help="The URL of the published book, to which the notebooks link.",
)
ENCODING_OPTION = click.option(
    "--encoding",
    metavar="NAME",
    help="The encoding of a CSV file that is not UTF-8 or UTF-16, such as cp1252 or gbk.",
)
