"""Run an answer on a task's cases, then compare, score and diagnose its outputs.

The notebook's check (`rnnlab.task_check`) and the autograder share these modules.
"""
