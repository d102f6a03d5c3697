"""Enlarge a diagram's labels as far as its layout allows, so that they are legible on a phone."""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Bbox

MAX_FONT_SIZE, FONT_SIZE_STEP = 14.0, 0.5  # points; 14 gives 9 px letters at a phone's width


class LabelScaler(Artist):
    """An invisible artist that is drawn first, once the layout is known, and resizes labels.

    Labels in one group grow together, until one of them would touch something.
    """

    def __init__(self, ax: Axes, nodes: dict[Text, Patch]) -> None:
        """Scale the labels of `ax`. `nodes` maps a label to the node that it must stay inside."""
        super().__init__()
        self.set(zorder=-1, in_layout=False)
        self._ax, self._nodes, self._is_scaled = ax, nodes, False

    def draw(self, renderer: RendererBase) -> None:
        """Resize the labels, on the first call only."""
        if self._is_scaled:
            return
        self._is_scaled = True
        ax = self._ax
        labels = [text for text in ax.texts if text.get_text()]
        boxes = {text: text.get_window_extent(renderer) for text in labels}
        shapes: list[Patch | Line2D] = [*ax.patches, *ax.lines]
        outlines = {m: m.get_transform().transform_path(m.get_path()) for m in shapes}
        point = ax.figure.dpi / 72

        def is_clear(text: Text, box: Bbox, others: dict[Text, Bbox]) -> bool:
            if text in self._nodes:  # the corners of a label's box are empty
                inner = box.expanded(1, 0.6).padded(2.5 * point, point).corners()
                return bool(outlines[self._nodes[text]].contains_points(inner).all())
            label_margin, shape_margin = (
                box.padded(10 * point, point),
                box.expanded(1, 0.85).padded(2.5 * point, 0),
            )
            return (
                _is_within(box, ax.bbox.padded(2 * point))
                and not any(
                    label_margin.overlaps(other) for t, other in others.items() if t != text
                )
                and not any(_is_touching(path, shape_margin) for path in outlines.values())
            )

        groups = defaultdict(list)
        for text in labels:
            groups[self._get_group_key(text)].append(text)
        growing = list(groups.values())
        while growing:
            for group in list(growing):
                size = float(group[0].get_fontsize())
                grown = {
                    text: _scale_box(text, boxes[text], 1 + FONT_SIZE_STEP / size) for text in group
                }
                if size < MAX_FONT_SIZE and all(
                    is_clear(t, box, boxes | grown) for t, box in grown.items()
                ):
                    boxes |= grown
                    for text in group:
                        text.set_fontsize(size + FONT_SIZE_STEP)
                else:
                    growing.remove(group)

    def _get_group_key(self, text: Text) -> Hashable:
        """Group labels by font size, and by node shape and text length, or else by row."""
        if text in self._nodes:
            shape = np.round(self._nodes[text].get_extents().size)
            return text.get_fontsize(), *shape, len(text.get_text()) // 8
        return text.get_fontsize(), round(text.get_position()[1], 1)


def _scale_box(text: Text, box: Bbox, factor: float) -> Bbox:
    anchor = text.get_transform().transform(text.get_position())
    return Bbox(anchor + factor * (np.array(box) - anchor))


def _is_within(box: Bbox, bounds: Bbox) -> bool:
    return bounds.contains(*box.p0) and bounds.contains(*box.p1)


def _is_touching(path: Path, box: Bbox) -> bool:
    lines = path.to_polygons(closed_only=False)
    return any(Path(line).intersects_bbox(box, filled=False) for line in lines)
