"""Run a command as if Linux lacked some system calls.

Usage: python without_syscalls.py CALL,CALL COMMAND...
"""

import errno
import os
import sys

PR_SET_SECCOMP = 22
# Prefixes for a command line.
WITHOUT_LANDLOCK = [sys.executable, __file__, "landlock_create_ruleset"]
WITHOUT_SECCOMP = [sys.executable, __file__, "seccomp"]
LIKE_A_CONTAINER = [
    *(sys.executable, __file__),
    "landlock_create_ruleset,landlock_restrict_self,unshare,setns",
]


def main():
    import pyseccomp

    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for call in sys.argv[1].split(","):
        rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), call)
        if call == "seccomp":  # prctl is the older interface to it
            is_seccomp = pyseccomp.Arg(0, pyseccomp.EQ, PR_SET_SECCOMP)
            rules.add_rule(pyseccomp.ERRNO(errno.EINVAL), "prctl", is_seccomp)
    rules.load()
    os.execvp(sys.argv[2], sys.argv[2:])


if __name__ == "__main__":
    main()
