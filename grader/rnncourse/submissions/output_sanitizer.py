"""Reduce a code cell's outputs to text and images, so that formgrader's page runs no script."""

from collections.abc import Mapping

from rnncourse.submissions.images import Image, decode_bundle, extract_images
from rnncourse.submissions.markdown_sanitizer import format_code, format_image
from rnncourse.submissions.notebook_parser import Cell, get_field, get_text
from rnnlab.checks.execution import MAX_OUTPUT_LENGTH

MAX_OUTPUT_COUNT = 20


def sanitize_outputs(cell: Cell) -> list[dict[str, object]]:
    """Return the outputs that a student saved in `cell`, truncated to the limits."""
    return [
        {"output_type": "stream", "name": "stdout", "text": content}
        if isinstance(content, str)
        else {"output_type": "display_data", "metadata": {}, "data": _create_bundle(content)}
        for content in _extract_contents(cell)
    ]


def render_outputs(cell: Cell) -> str:
    """Return the HTML of the outputs that a student saved in `cell`, truncated to the limits."""
    return "".join(
        format_code(content) if isinstance(content, str) else "".join(map(format_image, content))
        for content in _extract_contents(cell)
    )


def sanitize_kernel_output(output: Mapping[str, object]) -> Mapping[str, object]:
    """Return `output`, which a kernel produced during grading, with only its text and image."""
    if "data" not in output:
        return output
    image = decode_bundle(output["data"])
    data = {"text/plain": get_text(output, "data", "text/plain")}
    return {**output, "data": data | (_create_bundle([image]) if image else {}), "metadata": {}}


def _extract_contents(cell: Cell) -> list[str | list[Image]]:
    """Return the images, or else the text, of each output that has either."""
    kept_count = MAX_OUTPUT_COUNT - (len(cell.outputs) > MAX_OUTPUT_COUNT)
    contents = [_find_images(output) or _get_text(output) for output in cell.outputs[:kept_count]]
    if omitted_count := len(cell.outputs[kept_count:]):
        contents.append(f"[{omitted_count} more outputs are in the submitted notebook]")
    return [content for content in contents if content]


def _create_bundle(images: list[Image]) -> dict[str, str]:
    """An SVG is inert only in an <img>, and nbconvert would inline an image/svg+xml output."""
    if len(images) == 1 and images[0].mime_type in ("image/png", "image/jpeg"):
        return {images[0].mime_type: images[0].encode_base64()}
    return {"text/html": "".join(map(format_image, images))}


def _find_images(output: object) -> list[Image]:
    if image := decode_bundle(get_field(output, dict, "data")):
        return [image]
    _, inline_images = extract_images(get_text(output, "data", "text/html"), {})
    return [image for image in inline_images.values() if image]


def _get_text(output: object) -> str:
    text = get_text(output, "text") or get_text(output, "data", "text/plain")
    return text if len(text) <= MAX_OUTPUT_LENGTH else text[: MAX_OUTPUT_LENGTH - 6] + " [cut]"
