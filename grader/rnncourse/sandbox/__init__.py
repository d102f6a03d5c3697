"""Run untrusted code in sandboxed processes, within limits.

`job_runner` runs one task's code in a worker, and `kernel/` runs a whole notebook. `child/` holds
the code that runs inside those processes.
"""
