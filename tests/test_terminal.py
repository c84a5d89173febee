import io
import os
import signal
import subprocess
import sys

import pytest
from rich.console import Console

from wsag_cli import progress
from wsag_cli.commands import terminal
from wsag_cli.features.hub import downloading


def test_a_download_shows_a_bar_and_may_report_late(monkeypatch):
    screen = io.StringIO()
    monkeypatch.setattr(terminal, "errors", Console(file=screen, force_terminal=True))

    @terminal.reporting
    def command():
        with downloading("some/[red]model") as bar_class, progress.task("Other work"):
            bar = bar_class(total=10, unit="B")
        bar.update(5)
        bar.close()

    command()
    assert "Downloading some/[red]model" in screen.getvalue()


@pytest.mark.skipif(sys.platform == "win32", reason="sends a Unix signal")
@pytest.mark.parametrize("library_does", ["raise", "pass", "raise ImportError"])
def test_ctrl_c_always_stops_without_a_traceback(library_does):
    program = f"""
import time, wsag_cli.__main__, wsag_cli.article.reader

def read_article(path):
    try:
        print("working", flush=True)
        time.sleep(60)
    except KeyboardInterrupt:
        {library_does}
    time.sleep(60)

wsag_cli.article.reader.read_article = read_article
wsag_cli.__main__.main()
"""
    with subprocess.Popen(
        [sys.executable, "-c", program, "outline", "a.md"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 130


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("wsag gr", ["ground"]),
        ("wsag ground a b --format vt", ["vtt", "vtt-chapters"]),
        ("wsag eval a --model du", ["dualmil"]),
    ],
)
def test_shell_completion(typed, offered):
    words = {"COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    asking = os.environ | words | {"_WSAG_COMPLETE": "complete_bash"}
    answer = subprocess.check_output([sys.executable, "-m", "wsag_cli"], env=asking, text=True)
    assert answer.split() == offered
