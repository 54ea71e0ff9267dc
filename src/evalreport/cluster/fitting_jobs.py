"""Training jobs on the workers."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence

from evalreport.cluster.graph import Graph
from evalreport.cluster.workers import Workers
from evalreport.estimators.fitting import Fitted, Job


def map_on_workers(workers: Workers, function: Callable[[Job], Fitted], jobs: Sequence[Job]) -> Iterator[Fitted]:
    if not jobs:
        return
    graph = Graph()
    # Jobs share their examples, which are sent once.
    examples = {key: graph.share(value) for key, value in {id(job.examples): job.examples for job in jobs}.items()}
    calls = [
        graph.call(
            function, graph.call(Job, graph.share(job.recipe), job.fit, examples[id(job.examples)], job.train, job.test)
        )
        for job in jobs
    ]
    futures = deque(workers.start(graph, calls))
    while futures:
        yield from workers.fetch([futures.popleft()])
