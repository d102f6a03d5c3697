"""Search a directory for answers, as a build searches the site: python tests/leaks.py DIRECTORY"""

import sys
from pathlib import Path

from rnncourse.authoring.leak_detection import format_leaks
from rnncourse.site.jupyterlite.pyodide_distribution import read_pinned_digests
from support.leak_search import find_leaks

if __name__ == "__main__":
    leaks = find_leaks(Path(sys.argv[1]), read_pinned_digests())
    sys.exit(format_leaks(leaks) if leaks else 0)
