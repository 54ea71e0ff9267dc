"""Running graphs on the cluster, and waiting for them without hanging."""

from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic, sleep
from typing import Any

from distributed import KilledWorker
from distributed.comm.core import CommClosedError

from evalreport.cluster.graph import Graph, Remote
from evalreport.cluster.versions import check_versions
from evalreport.errors import Failure
from evalreport.progress import Progress

# A distributed.Future: a result on the workers, which can be an argument in later graphs.
Future = Any
# Long enough for a worker that died to be started again.
SECONDS_WITHOUT_WORKERS = 60.0
_SECONDS_BETWEEN_LOOKS = 0.5


@dataclass(frozen=True)
class Workers:
    # A distributed.Client, few of whose methods have types.
    client: Any
    progress: Progress

    def start(self, graph: Graph, wanted: Sequence[Remote]) -> list[Future]:
        """The results stay on the workers for as long as their futures are kept."""
        with _explained():
            return list(self.client.get(graph.tasks, [value.key for value in wanted], sync=False))

    def fetch(self, futures: Sequence[Future], stage: str | None = None) -> list[Any]:
        """The values, once all are ready. With a `stage`, the wait is shown as progress."""
        with _explained():
            self._wait(futures, stage)
            if any(future.status == "error" for future in futures):
                # A worker that joined late with another version may not even have unpacked its work.
                check_versions(self.client)
            return [held.value for held in self.client.gather(list(futures))]

    def compute(self, graph: Graph, wanted: Remote) -> Any:
        return self.fetch(self.start(graph, [wanted]))[0]

    def _wait(self, futures: Sequence[Future], stage: str | None) -> None:
        """By looking, because Dask's own timeouts raise, and their tracebacks keep every caller's futures alive."""
        started = staffed = asked = monotonic()
        while pending := sum(not future.done() for future in futures):
            sleep(min(0.002 + (monotonic() - started) / 20, _SECONDS_BETWEEN_LOOKS))
            if stage:
                self.progress(stage, len(futures) - pending, len(futures))
            if monotonic() - asked < _SECONDS_BETWEEN_LOOKS:
                continue
            asked = monotonic()
            if self.client.nthreads():
                staffed = asked
            elif asked - staffed < SECONDS_WITHOUT_WORKERS:
                self.progress("Waiting for a worker", 0, 1)
            else:
                raise Failure(
                    f"The scheduler has had no worker for {SECONDS_WITHOUT_WORKERS:g} seconds. "
                    "Start some with `dask worker ADDRESS`."
                )


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except KilledWorker:
        raise Failure(
            "Workers died again and again on the same piece of work, most likely for want of memory. "
            "Give each more memory or fewer threads, or write the data in smaller part files."
        ) from None
    except (CancelledError, CommClosedError):
        raise Failure("The connection to the scheduler was lost. Check that it still runs, and run again.") from None
