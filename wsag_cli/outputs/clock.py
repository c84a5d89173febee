"""Times as text."""

from urllib.parse import parse_qsl, quote, urlencode, urlsplit


def whole(seconds: float) -> int:
    """Halves round up, as on the review page; Python's own round goes to the even side."""
    return int(seconds + 0.5)


def clock(seconds: float) -> str:
    """As a player shows it: 1:05, or 1:01:05."""
    minutes, rest = divmod(whole(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"


def clock_range(start: float, end: float) -> str:
    return f"{clock(start)}-{clock(end)}"


def link_at(url: str, seconds: float) -> str:
    """YouTube takes the time as a parameter; Vimeo and plain video files take it as a fragment."""
    parts = urlsplit(quote(url, safe="%/:?=&#@+,;"))
    if (parts.hostname or "").removeprefix("www.").removeprefix("m.") not in (
        "youtube.com",
        "youtu.be",
    ):
        return parts._replace(fragment=f"t={int(seconds)}").geturl()
    query = dict(parse_qsl(parts.query)) | {"t": str(int(seconds))}
    return parts._replace(query=urlencode(query), fragment="").geturl()


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def timestamp(time_ms: int, decimal_mark: str) -> str:
    seconds, fraction = divmod(time_ms, 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{seconds:02}{decimal_mark}{fraction:03}"
