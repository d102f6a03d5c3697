"""Run one whole notebook in a sandboxed IPython kernel, and monitor it from outside.

The kernel itself is `child.kernel_process`. It sends Jupyter messages as lines of JSON.
"""
