"""Timing whole processes, on a Unix system."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from wsag_cli.features.cache import cache_folder

WSAG = (sys.executable, "-m", "wsag_cli")
_BYTES_PER_UNIT = 1 if sys.platform == "darwin" else 1024


def run(*command: object, statuses: tuple[int, ...] = (0,)) -> tuple[float, float]:
    """Seconds, and the peak gigabytes of the process or of its largest child."""
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in statuses:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss * _BYTES_PER_UNIT / 1e9


def import_torch() -> tuple[float, float]:
    return min(run(sys.executable, "-c", "import torch") for _ in range(3))


def own_cache() -> Path:
    """A scratch folder, which is also wsag's cache: no features yet, but the prepared models."""
    scratch = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, scratch)
    (scratch / "models").symlink_to(cache_folder() / "models")
    os.environ["WSAG_CACHE_DIR"] = str(scratch)
    return scratch
