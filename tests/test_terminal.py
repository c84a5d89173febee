import io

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
