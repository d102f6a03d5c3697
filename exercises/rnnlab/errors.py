"""The library's base exception."""


class RnnlabError(ValueError):
    """An error that the user can correct, with a message of a sentence or two."""

    def _render_traceback_(self) -> list[str]:
        """Return the lines that Jupyter shows in place of a traceback through the library."""
        return [str(self)]
