"""A faulty nbgrader_config.py never makes nbgrader fall back on its unsandboxed defaults."""

import pytest

from rnncourse.demo.synthetic_submissions import build_answered_notebook
from support.cli_runner import A
from support.fault_injection import read_state
from support.helpers import append_config, run_command, submit_notebook

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("subcommand", ["autograde", "generate_assignment"])
def test_nbgrader_stops_at_a_syntax_error_in_the_configuration(cli, subcommand):
    submit_notebook(cli.course, "synthetic", A, build_answered_notebook(cli.course, A))
    cli("grade", A)
    (cli.course / f"source/{A}/my_answers.py").write_text("def lstm_step(): 'An answer.'")
    append_config(cli.course, "c.LateSubmissionPlugin.penalty_method = 'zero")
    state_before = read_state(cli.course)
    output = run_command(cli.course, "nbgrader", subcommand, A, "--force", status=1)
    assert "does not load, so nothing was run" in output
    assert read_state(cli.course) == state_before
