"""Loaded by every Python process that the tests start. It saves over half of nbgrader's start-up.

jsonschema imports this optional checker of IRIs if it can, and no schema here has an IRI.
"""

import sys

sys.modules.setdefault("rfc3987_syntax", None)
