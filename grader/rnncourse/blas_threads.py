"""The environment variables that limit BLAS to one thread, for processes that run in parallel."""

# The matrices are small, so BLAS threads would only compete with the other processes for cores.
SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(
    ["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1"
)
