"""`Canvas` chooses the font size of each label."""

import io

import matplotlib.pyplot as plt
import pytest

from rnnlab.plots import use_style
from support.helpers import ROOT


@pytest.fixture(autouse=True)
def book_style():
    with plt.rc_context():
        use_style()
        yield


def test_labels_get_the_largest_font_size_that_does_not_overlap(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "book")
    from figures.canvas import Canvas

    canvas = Canvas(14, 5)
    canvas.add_text((7, 4.5), "free")
    for x in (6, 8):
        canvas.add_text((x, 3), "neighbours")
    box = canvas.add_box((7, 1), "boxed in", size=(1.6, 0.7))
    canvas.ax.figure.savefig(io.BytesIO())
    free, left, right, inside = canvas.ax.texts
    assert free.get_fontsize() == pytest.approx(14)
    assert 10 < left.get_fontsize() == right.get_fontsize() < 14
    assert not left.get_window_extent().overlaps(right.get_window_extent())
    assert 10 < inside.get_fontsize() < 14
    assert inside.get_window_extent().width < box.get_window_extent().width
    plt.close(canvas.ax.figure)
