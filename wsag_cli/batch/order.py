"""What is to be done for each pair of a batch, and doing it."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from wsag_cli.datasets.pair import Pair
from wsag_cli.datasets.reader import require_evidence
from wsag_cli.features.cache import digest
from wsag_cli.features.recording import Use
from wsag_cli.files import safe_name
from wsag_cli.grounder import load_model
from wsag_cli.outputs.formats import FORMATS, Output, write_all
from wsag_cli.timeline.coverage import check_coverage

Row = dict[str, Any]

_loaded = cache(load_model)


@dataclass(frozen=True)
class Order:
    """Paths are absolute, since workers may have started anywhere."""

    folder: Path
    formats: tuple[str, ...]
    model: str
    use: Use = "both"
    language: str | None = None
    encoding: str | None = None
    device: str = "auto"
    cache: bool = True
    speech_model: str | None = None
    exact: bool = False

    def outputs(self, name: str) -> list[Output]:
        formats = (FORMATS[each] for each in self.formats)
        return [
            Output(self.folder / f"{safe_name(name)}.{each.extension}", each) for each in formats
        ]

    def fingerprint(self, pair: Pair) -> str:
        """Changes when anything that the pair's outputs depend on does."""
        from wsag_cli.media.subtitles import files_beside

        source = pair.source
        files = [
            *source.files,
            Path(self.model),
            *(files_beside(source.video) if source.video else []),
        ]
        own = [each.path for each in self.outputs(pair.id)]
        stats = [
            (str(file), file.stat().st_size, file.stat().st_mtime_ns)
            for file in files
            if file.is_file() and file not in own
        ]
        settings = (
            self.model,
            self.use,
            self.language,
            self.encoding,
            self.speech_model,
            self.exact,
        )
        return digest(pair.article.to_json(), source.cues, source.duration, stats, settings)

    def __call__(self, pair: Pair) -> Row:
        """Write the pair's outputs, and return its row of the summary."""
        require_evidence(pair)
        grounder = _loaded(
            self.model,
            device=self.device,
            cache=self.cache,
            speech_model=self.speech_model,
            exact=self.exact,
        )
        timeline = grounder.timeline(pair.article, pair.source, self.use, self.language)
        write_all(self.outputs(pair.id), timeline)
        steps, coverage = timeline.steps, check_coverage(timeline)
        sureness = (
            each.segments[0].score if each.shown else 1 - 2 * each.confidence for each in steps
        )
        return {
            "certainty": 0.0 if coverage.unrelated else round(fmean(sureness), 3),
            "steps": len(coverage.steps),
            "missing": len(coverage.missing),
            "doubtful": sum(each.is_doubtful for each in steps),
            "unrelated": coverage.unrelated,
        }
