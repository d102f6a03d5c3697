"""The code that runs inside the sandbox. It must never import `rnnref`.

The entry points are `zygote`, which forks a `worker` for each task, and `kernel_process`.
"""
