"""Generate docs/cli.md from the commands' own help."""

import click

_HEADER = """\
# CLI reference

`rnncourse generate` writes this page from the commands' `--help`. `build`, `serve`, `generate` and
`reproduce` run in a checkout of the repository, and the others, except `init`, in a course
directory. The [instructor's guide](instructor.md) shows them in use.
"""


def format_cli_reference(main_group: click.Command) -> str:
    """Return a Markdown page with the help of each command in `main_group`."""
    assert isinstance(main_group, click.Group)
    sections = [_HEADER]
    for name, command in main_group.commands.items():
        context = click.Context(command, info_name=f"rnncourse {name}", terminal_width=100)
        sections.append(f"## rnncourse {name}\n\n```text\n{command.get_help(context)}\n```\n")
    return "\n".join(sections)
