"""Spreading items over this machine's cores, or over a Dask cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from wsag_cli.batch.worker import in_child, stop_children
from wsag_cli.errors import WsagError, describe
from wsag_cli.progress import task

Item = TypeVar("Item")

_CORES_PER_WORKER = 4  # Up to four workers; each needs about 2 GB.


@dataclass(frozen=True)
class Pool:
    scheduler: str | None = None
    workers: int | None = None
    time_limit: float = 3600

    def run(
        self, label: str, work: Callable[[Item], Any], items: Sequence[Item]
    ) -> Iterator[tuple[Item, Any, str | None]]:
        """Each item as it finishes, with its result, or else the reason that it failed."""
        if not items:
            return
        with self._executor(len(items)) as (executor, threads), task(label, len(items)) as set_done:
            futures = {
                executor.submit(in_child, work, item, self.time_limit, threads): item
                for item in items
            }
            for done, future in enumerate(as_completed(futures), 1):
                error = future.exception()
                reason = describe(error) if error else None
                yield futures[future], None if error else future.result(), reason
                set_done(done)

    @contextmanager
    def _executor(self, items: int) -> Iterator[tuple[Executor, int | None]]:
        """With the number of threads that each worker may use."""
        if self.scheduler:
            with _client(self.scheduler) as client:
                yield client.get_executor(pure=False), None
            return
        cores = (
            len(os.sched_getaffinity(0))
            if hasattr(os, "sched_getaffinity")
            else os.cpu_count() or 1
        )
        workers = min(items, self.workers or min(4, max(min(cores, 2), cores // _CORES_PER_WORKER)))
        executor = ThreadPoolExecutor(workers)
        try:
            yield executor, max(1, cores // workers)
        finally:
            executor.shutdown(wait=False, cancel_futures=True)
            stop_children()


def _client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise WsagError("--scheduler needs Dask: install wsag with its [cluster] extra") from error
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WsagError(f"{address}: no Dask scheduler answers there") from error
