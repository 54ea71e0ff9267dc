import subprocess
import sys
import time
from contextlib import suppress

import psutil

SCRIPT = """
import os, time
from evalreport.training import processes as workers

def job(seconds):
    print(os.getpid(), flush=True)
    time.sleep(seconds)

workers.WORTH_PROCESSES_SECONDS = 0
list(workers.map_locally(job, [0, 60, 60]))
"""


def test_workers_end_with_a_parent_that_is_terminated():
    with subprocess.Popen([sys.executable, "-c", SCRIPT], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        _, worker = (psutil.Process(int(parent.stdout.readline())) for _ in range(2))
        parent.terminate()
    deadline = time.monotonic() + 20
    with suppress(psutil.NoSuchProcess):
        while worker.status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < deadline
            time.sleep(0.05)
