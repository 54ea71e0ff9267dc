"""Spreading training jobs over this machine's cores."""

from collections.abc import Callable, Iterator, Sequence
from time import monotonic

from evalreport.splits.fitting import Fitted, Job

# Like `map`: it yields the results in the order of the jobs.
MapJobs = Callable[[Callable[[Job], Fitted], Sequence[Job]], Iterator[Fitted]]

# Starting processes that each import scikit-learn takes a few seconds.
WORTH_PROCESSES_SECONDS = 10.0


def map_locally(function: Callable[[Job], Fitted], jobs: Sequence[Job]) -> Iterator[Fitted]:
    """Works in this process until the time that a job took shows that more processes would pay."""
    for done, job in enumerate(jobs, 1):
        started = monotonic()
        fitted, rest = function(job), jobs[done:]
        # The first job also pays for imports, so it counts only if it is long whatever they took.
        expected = (monotonic() - started) * (len(rest) if done > 1 else 1)
        yield fitted
        if len(rest) > 1 and expected > WORTH_PROCESSES_SECONDS:
            from joblib import Parallel, cpu_count, delayed

            parallel = Parallel(min(cpu_count(), len(rest)), return_as="generator")
            yield from parallel(delayed(function)(job) for job in rest)
            return
