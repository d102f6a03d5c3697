"""The `rnncourse` command. Each subcommand imports what it needs, so that `--help` is quick."""

import atexit
import gc
import io
import logging
import sys
from pathlib import Path

import click

from rnncourse.cli import assignment_commands, authoring_commands, command_context, course_commands
from rnncourse.errors import RnncourseError


class _MainGroup(click.Group):
    def invoke(self, context: click.Context) -> None:
        """Run a subcommand, report a user's error in one sentence, and print the queued output."""
        try:
            super().invoke(context)
        except RnncourseError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # click exits quietly
        except OSError as error:
            path = error.filename or Path.cwd()
            raise click.ClickException(f"Cannot use {path}: {error.strerror or error}.") from None
        for line in context.meta.get(command_context.OUTPUT_KEY, []):
            click.echo(line)


@click.group(
    "rnncourse",
    cls=_MainGroup,
    commands={
        **course_commands.group.commands,
        **assignment_commands.group.commands,
        **authoring_commands.group.commands,
    },
)
def main() -> None:
    """Build the book, and set up and grade a class."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a path may not be valid in its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    if logging.lastResort:  # it prints warnings, with any traceback, to stderr
        logging.getLogger("rnncourse").addHandler(logging.lastResort)
    # jsonschema, which nbformat imports, takes a second to load this optional checker of IRIs.
    # Nothing here has a schema with one.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    # Imported objects never become garbage, so collect rarely, and not at all at the exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
