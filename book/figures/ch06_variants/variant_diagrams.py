"""The peephole cell and the coupled cell, forward and backward."""

import matplotlib.pyplot as plt
from matplotlib.patches import Patch

from figures.canvas import Canvas, End, Point

TOP_Y, MIDDLE_Y, GATES_Y, AFFINE_Y = 5.2, 3.8, 2.4, 0.75  # the heights of the four rows
COLUMNS = {"f": 3.3, "i": 5.3, "g": 7.1, "o": 9.2}
OUTPUT_X = 11.0


class _CellDiagram:
    """One layout for both cells and both directions. Differences from the LSTM are bold."""

    def __init__(self, blocks: str, backward: bool) -> None:
        self.canvas, self.backward = Canvas(14, 6.3), backward
        canvas = self.canvas
        canvas.add_region((1.6, 0.15), (10.2, 5.8))
        canvas.add_box((6.25, AFFINE_Y), "$U x_t + W h_{t-1} + b$", size=(7.2, 0.8))
        self.gates: dict[str, Patch] = {}
        for name in blocks:
            x = COLUMNS[name]
            self.gates[name] = canvas.add_box(
                (x, GATES_Y), "tanh" if name == "g" else r"$\sigma$", name
            )
            self.add_edge((x, AFFINE_Y + 0.4), self.gates[name], name)
            self.add_label((x + 0.42, 1.6), f"a^{name}_t", rf"\bar a^{name}_t")
        self.previous_s = canvas.add_tensor((0.7, TOP_Y), "$s_{t-1}$", "state")
        self.s = canvas.add_tensor((COLUMNS["o"], TOP_Y), "$s_t$", "state")
        self.forget_product = canvas.add_operator((COLUMNS["f"], TOP_Y), "×", "f")
        self.input_product = canvas.add_operator((COLUMNS["g"], MIDDLE_Y), "×", "i")
        add = canvas.add_operator((COLUMNS["g"], TOP_Y), "+")
        for start, end in [
            (self.previous_s, self.forget_product),
            (self.forget_product, add),
            (self.input_product, add),
        ]:
            self.add_edge(start, end)
        self.add_edge(add, self.s)
        self.add_edge(self.s, (13.8, TOP_Y))
        self.add_edge(self.gates["g"], self.input_product, "g")
        self.add_label((COLUMNS["g"] + 0.35, 3.15), "g_t", r"\bar g_t")
        self.add_label((0.8, TOP_Y + 0.75), "", r"\bar s^{\rm next}_{t-1}")
        self.add_label((8.1, TOP_Y + 0.42), "", r"\bar s_t")
        self.add_label((12.8, TOP_Y + 0.42), r"\rm next\ step", r"\bar s^{\rm next}_t")
        self._draw_output()

    def _draw_output(self) -> None:
        activation = self.canvas.add_box((OUTPUT_X, MIDDLE_Y - 0.1), "tanh")
        output_product = self.canvas.add_operator((OUTPUT_X, GATES_Y), "×", "o")
        h = self.canvas.add_tensor((12.9, GATES_Y), "$h_t$", "state")
        self.add_edge(self.s, activation)
        self.add_edge(activation, output_product)
        self.add_edge(self.gates["o"], output_product, "o")
        self.add_edge(output_product, h)
        self.add_label((10.3, GATES_Y - 0.38), "o_t", r"\bar o_t")
        self.add_label((12.05, GATES_Y + 0.38), "", r"\bar h_t")

    def add_edge(
        self,
        start: End,
        end: End,
        color: str = "forward",
        via: tuple[Point, ...] = (),
        bold: bool = False,
    ) -> None:
        if self.backward:
            start, end, color, via = end, start, "backward", via[::-1]
        self.canvas.add_arrow(start, end, via=via, color=color, width=2.8 if bold else 1.2)

    def add_label(self, at: Point, forward: str, backward: str) -> None:
        text, color = (backward, "backward") if self.backward else (forward, "forward")
        if text:
            self.canvas.add_text(at, f"${text}$", color, size=11)


def draw_peephole_cell(backward: bool = False) -> None:
    """Draw the peephole LSTM, forward or `backward`."""
    cell = _CellDiagram("figo", backward)
    cell.add_edge(cell.gates["f"], cell.forget_product, "f")
    cell.add_edge(cell.gates["i"], cell.input_product, "i", via=((COLUMNS["i"], MIDDLE_Y),))
    cell.add_label((COLUMNS["f"] + 0.35, 4.45), "f_t", r"\bar f_t")
    cell.add_label((6.1, MIDDLE_Y + 0.33), "i_t", r"\bar \imath_t")
    cell.add_edge(cell.previous_s, cell.gates["f"], "f", via=((0.7, GATES_Y),), bold=True)
    cell.add_edge(cell.previous_s, cell.gates["i"], "i", bold=True)
    cell.add_edge(cell.s, cell.gates["o"], "o", bold=True)
    cell.add_label((1.55, GATES_Y - 0.42), r"p_f \odot s_{t-1}", r"p_f \odot \bar a^f_t")
    cell.add_label((2.05, 3.45), r"p_i \odot s_{t-1}", r"p_i \odot \bar a^i_t")
    cell.add_label((8.4, 4.2), r"p_o \odot s_t", r"p_o \odot \bar a^o_t")
    plt.show()


def draw_coupled_cell(backward: bool = False) -> None:
    """Draw the LSTM with coupled gates, forward or `backward`."""
    cell = _CellDiagram("fgo", backward)
    fork = cell.canvas.add_tensor((COLUMNS["f"], MIDDLE_Y), "$f_t$", "f", radius=0.36)
    complement = cell.canvas.add_box((COLUMNS["i"], MIDDLE_Y), "$1 - f_t$", "i")
    cell.add_edge(cell.gates["f"], fork, "f")
    cell.add_edge(fork, cell.forget_product, "f", bold=True)
    cell.add_edge(fork, complement, "f", bold=True)
    cell.add_edge(complement, cell.input_product, "i", bold=True)
    cell.add_label((2.3, 4.45), "", r"\bar s_t \odot s_{t-1}")
    cell.add_label((4.45, 4.45), "", r"-\bar s_t \odot g_t")
    cell.add_label((6.3, 4.45), "", r"\bar s_t \odot g_t")
    plt.show()
