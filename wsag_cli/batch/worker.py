"""Running work in a child process, so that a hang or a crash costs only the item at hand.

Each thread keeps its child, and with it the loaded models. The standard library's pools cannot
stop one task, and may not be started from a Dask worker.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

from wsag_cli.errors import WsagError, describe
from wsag_cli.files import text_encoding

_local = threading.local()
_children: list["subprocess.Popen[bytes]"] = []


def in_child(work: Callable[[Any], Any], item: Any, time_limit: float, threads: int | None) -> Any:
    """`work(item)`. Whatever goes wrong there is a WsagError here."""
    child = getattr(_local, "child", None)
    if child is None or child.poll() is not None:
        child = _local.child = _start(threads)
    assert child.stdin and child.stdout
    timer = threading.Timer(time_limit, child.kill)
    timer.start()
    try:
        pickle.dump((work, item), child.stdin)
        child.stdin.flush()
        succeeded, result = pickle.load(child.stdout)
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        status = child.wait()
        timer.join(0.1)
        crashed = f"its worker crashed with status {status}"
        raise WsagError(
            crashed if timer.is_alive() else f"took longer than the limit of {time_limit:g} s"
        ) from None
    finally:
        timer.cancel()
    if not succeeded:
        raise WsagError(result)
    return result


def stop_children() -> None:
    while _children:
        with suppress(BrokenPipeError), _children.pop() as child:
            child.kill()


def _start(threads: int | None) -> "subprocess.Popen[bytes]":
    limits = {"OMP_NUM_THREADS": str(threads)} if threads else {}
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={"OPENBLAS_NUM_THREADS": "1"} | limits | os.environ,
        start_new_session=True,  # Ctrl-C is for the parent to handle.
    )
    _children.append(child)
    return child


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not get among the answers.
    warnings.simplefilter("ignore")
    logging.basicConfig(format="warning: %(message)s")
    requests: SimpleQueue[tuple[Any, Any]] = SimpleQueue()

    def listen() -> None:
        """When the parent is gone, so are we, even in the middle of an item."""
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        work, item = requests.get()
        text_encoding.set(getattr(work, "encoding", None))
        try:
            answer = (True, work(item))
        except Exception as error:
            answer = (False, describe(error))
        pickle.dump(answer, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
