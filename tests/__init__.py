import os

# As in `paxcast` itself: a sum's last digit depends on the number of threads, and the tests already use every core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
