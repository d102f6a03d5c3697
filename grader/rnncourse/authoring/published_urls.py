"""The URLs of the published course, from `_config.yml`."""

import re
from pathlib import Path
from typing import NamedTuple

import yaml

from rnncourse.errors import RnncourseError

DOWNLOADS_DIRECTORY = "downloads"  # in the site; it holds a zip of each exercise


class PublishedUrls(NamedTuple):
    """Where the site and the repository are published. None means unknown."""

    site: str | None = None
    repository: str | None = None  # OWNER/NAME on GitHub; only an open course sets it
    branch: str = "main"

    def get_library_url(self, assignment_name: str) -> str:
        """Return the URL of a zip that contains `rnnlab`, or "" if none is known.

        The site's zip is preferred, because it also contains the data of `assignment_name`.
        """
        if self.site:
            return f"{self.site.rstrip('/')}/{DOWNLOADS_DIRECTORY}/{assignment_name}.zip"
        if self.repository:
            return f"https://github.com/{self.repository}/archive/{self.branch}.zip"
        return ""

    def get_colab_url(self, assignment_name: str) -> str | None:
        """Return the URL that opens `assignment_name` in Colab, or None with no repository."""
        if not self.repository:
            return None
        notebook_path = f"{self.repository}/blob/{self.branch}/exercises/{assignment_name}.ipynb"
        return f"https://colab.research.google.com/github/{notebook_path}"


def read_published_urls(root: Path) -> PublishedUrls:
    """Parse `root`/_config.yml.

    Sphinx's configuration is no substitute: Jupyter Book sets its own repository as the default.
    """
    config = yaml.safe_load((root / "_config.yml").read_text(encoding="utf-8"))
    site_url = (config.get("html") or {}).get("baseurl") or None
    if site_url and not site_url.startswith(("https://", "http://")):
        raise RnncourseError(
            f"html.baseurl in _config.yml is {site_url!r}. It must start with https:// or http://."
        )
    repository = config.get("repository") or {}
    github_pattern = r"https://github\.com/([\w.-]+/[\w.-]+?)(\.git)?/?"
    match = re.fullmatch(github_pattern, repository.get("url") or "")
    branch = str(repository.get("branch") or "main")
    return PublishedUrls(site_url, match[1] if match else None, branch)
