"""Times as text."""


def clock(seconds: float) -> str:
    """As a player shows it: 1:05, or 1:01:05."""
    minutes, whole = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{whole:02}" if hours else f"{minutes}:{whole:02}"


def milliseconds(seconds: float) -> int:
    return round(seconds * 1000)


def timestamp(time_ms: int, decimal_mark: str) -> str:
    seconds, fraction = divmod(time_ms, 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours:02}:{minutes:02}:{seconds:02}{decimal_mark}{fraction:03}"
