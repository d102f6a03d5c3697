"""The zygote: it imports NumPy once, and then forks a worker for each socket that it receives.

It never reads from those sockets, so no worker inherits a case or another student's code.
"""

import gc
import os
import signal
import socket
import struct

from rnncourse.sandbox.child import isolation, worker

REPLY_FORMAT = struct.Struct("i")  # a new worker's process id, and later its exit status


def main(descriptor: int, secret_paths: list[str], memory_bytes: int, is_unconfined: bool) -> None:
    """Sandbox this process in its working directory, and serve the socket `descriptor`."""
    worker_isolation = isolation.WorkerIsolation(secret_paths, memory_bytes, is_unconfined)
    prototype = worker.Worker(worker_isolation)
    gc.freeze()  # or each worker's collector would copy the pages that it traverses
    os.dup2(1, 2)  # stdout is /dev/null, and the parent reads stderr only for a failure to start
    control_socket = socket.socket(fileno=descriptor)
    control_socket.sendall(worker_isolation.mode.encode())

    while descriptors := socket.recv_fds(control_socket, 1, 1)[1]:
        if (pid := os.fork()) == 0:
            try:
                os.close(descriptor)
                prototype.serve_job(descriptors[0])
            finally:
                os._exit(0)
        try:
            os.close(descriptors[0])
            control_socket.sendall(REPLY_FORMAT.pack(pid))
            control_socket.recv(1)  # the request to kill the worker, or the autograder's exit
        finally:
            os.kill(pid, signal.SIGKILL)
            wait_status = os.waitpid(pid, 0)[1]
        control_socket.sendall(REPLY_FORMAT.pack(os.waitstatus_to_exitcode(wait_status)))
