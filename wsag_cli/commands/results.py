"""Where a command's Timeline goes: to files, and to the screen."""

from dataclasses import dataclass, replace

from wsag_cli.commands.terminal import emit, show
from wsag_cli.commands.timeline_table import timeline_view
from wsag_cli.errors import WsagError
from wsag_cli.outputs.formats import Output, format_named, write_all
from wsag_cli.timeline.timeline import Timeline


@dataclass
class Results:
    """Made before the work starts, so that a bad choice is refused at once."""

    outputs: list[Output]
    format: str | None
    url: str | None

    def __post_init__(self) -> None:
        self.printed = None if self.format in (None, "table") else format_named(str(self.format))
        if self.url and not self.url.lower().startswith(("https://", "http://")):
            raise WsagError(f"--url must start with https:// or http://, not {self.url!r}")

    def deliver(self, timeline: Timeline) -> None:
        timeline = replace(timeline, video=replace(timeline.video, url=self.url))
        write_all(self.outputs, timeline)
        if self.printed:
            emit(self.printed.render(timeline))
        else:
            show(*timeline_view(timeline))
