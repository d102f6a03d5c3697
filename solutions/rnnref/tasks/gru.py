"""The tasks of exercise 5: the GRU."""

from rnnref.functional import gru
from rnnref.tasks.cell_task_registration import register_cell_tasks
from rnnref.tasks.spec import Exercise

exercise = Exercise("05_gru")
GATES = {"r": "reset gate", "z": "update gate", "n": "candidate"}


register_cell_tasks(
    exercise,
    forward=(gru.gru_step, 3),
    backward=(gru.gru_step_backward, 4),
    sample_params=lambda d: d.cell(3) | {"b_hn": d.bias(d.H)},
    part_count=1,
    order="r z q n",
    gates=GATES,
)
register_cell_tasks(
    exercise,
    forward=(gru.gru_before_step, 2),
    backward=(gru.gru_before_step_backward, 4),
    sample_params=lambda d: d.cell(3),
    part_count=1,
    order="r z n",
    gates=GATES,
)
