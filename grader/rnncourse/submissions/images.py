"""Find a student's images: in attachments, in data URIs and among the submitted files."""

import base64
import hashlib
import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from posixpath import normpath
from typing import NamedTuple
from urllib.parse import unquote

from rnncourse.submissions.notebook_parser import get_field, get_text

# The formats that browsers display. In an <img>, an SVG runs no script and loads nothing.
_SIGNATURES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8",
    "image/webp": rb"RIFF....WEBP",
    "image/avif": rb"....ftypavi[fs]",
    "image/bmp": rb"BM....\0\0\0\0",
    "image/svg+xml": rb"(\xef\xbb\xbf)?\s*(<[?!].{0,2000}?)?<svg\b",
}
# The data may be wrapped over several lines, but only if a delimiter closes it.
_DATA_URI = re.compile(
    r"""data:image/[\w.+-]+;base64,((?:[\w+/=%]++\n)*+[\w+/=%]*+(?=["')>])|[\w+/=%]+)""", re.ASCII
)


class Image(NamedTuple):
    """An image in a format that browsers display."""

    mime_type: str
    data: bytes

    def encode_base64(self) -> str:
        """Return `data` in base64."""
        return base64.b64encode(self.data).decode()


Attachments = dict[str, Image | None]  # None for a format that browsers do not display


def identify_image(data: bytes) -> Image | None:
    """Return `data` with the MIME type of its signature, or None if browsers cannot display it."""
    matches = (name for name, pattern in _SIGNATURES.items() if re.match(pattern, data, re.DOTALL))
    return Image(mime_type, data) if (mime_type := next(matches, None)) else None


def decode_bundle(bundle: object) -> Image | None:
    """Return the first image in the MIME `bundle` of an attachment or an output."""
    for mime_type in get_field(bundle, dict):
        if mime_type.startswith(("image/", "application/octet-stream")):
            content = get_text(bundle, mime_type)  # base64, but an SVG may be plain text
            if image := _decode_base64(content) or identify_image(content.encode()):
                return image
    return None


def extract_images(source: str, bundles: Mapping[str, object]) -> tuple[str, Attachments]:
    """Return `source` with `attachment:NAME` for each data URI, and the images by NAME.

    The images include `bundles`, which are the attachments of the cell with that source.
    """
    attachments = {name: decode_bundle(bundle) for name, bundle in bundles.items()}

    def replace_uri(match: re.Match[str]) -> str:
        name = f"inline-{hashlib.sha256(match[1].encode()).hexdigest()[:8]}"
        attachments[name] = _decode_base64(unquote(match[1]))
        return f"attachment:{name}"

    return _DATA_URI.sub(replace_uri, source), attachments


def find_image_file(reference: str, files: Mapping[str, bytes], notebook_path: str) -> Image | None:
    """Return the image in `files` at `reference`, a path relative to `notebook_path`.

    An LMS drops directories, and a notebook may have been moved out of its zip. So the fallback is
    the file whose path ends in the most components of `reference`, unless that is ambiguous.
    """
    path = unquote(reference).replace("\\", "/")
    if (exact_path := normpath(PurePosixPath(notebook_path).parent / path)) in files:
        return identify_image(files[exact_path])
    components = PurePosixPath(path.lower()).parts[-10:]
    for start in range(len(components)):
        suffix = "/" + "/".join(components[start:])
        matches = {data for name, data in files.items() if f"/{name}".lower().endswith(suffix)}
        if matches:
            return identify_image(matches.pop()) if len(matches) == 1 else None
    return None


def _decode_base64(content: str) -> Image | None:
    try:
        return identify_image(base64.b64decode(content.encode() + b"=="))
    except ValueError:
        return None
