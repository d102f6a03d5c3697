"""The training loop, with its argument checks, optimisers and progress line."""

import sys

import numpy as np

# glibc returns each update's arrays to the kernel, which costs up to a third of the update in page
# faults. Once a block under 32 MiB has been freed, it retains twice that size for the rest of the
# process. This block is never written to, so it uses no memory.
if sys.platform == "linux":
    np.empty(31 << 20, np.uint8)
