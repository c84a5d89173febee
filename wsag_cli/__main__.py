"""Setting up the process in which the `wsag` command runs."""

import atexit
import gc
import io
import os
import signal
import sys
import threading

_INTERRUPTED = 130
_TIDYING_SECONDS = 2


def _interrupt(*_: object) -> None:
    """Ctrl-C. While it is imported, a library may swallow the exception or raise another."""

    def leave(*_: object) -> None:
        if sys.stderr.isatty():
            os.write(2, b"\x1b[?25h")  # A progress bar may have hidden the cursor.
        os._exit(_INTERRUPTED)

    sys.excepthook = sys.unraisablehook = leave
    timer = threading.Timer(_TIDYING_SECONDS, leave)
    timer.daemon = True
    timer.start()
    raise KeyboardInterrupt


def main() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _interrupt)
    # NumPy's products here are small, and its idle threads would spin against torch's.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Imports and datasets make millions of lasting objects, which are not worth searching.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # For terminals that lack a character.

    from wsag_cli.commands.app import app

    app(prog_name="wsag")


if __name__ == "__main__":
    main()
