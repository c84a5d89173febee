"""The one error that callers need to catch."""


class WsagError(Exception):
    """Bad input or a missing resource. The message is one line that names the file and cause."""


def require_positive(settings: object, *names: str) -> None:
    for name in names:
        if getattr(settings, name) <= 0:
            raise WsagError(f"the setting {name} must be above 0, not {getattr(settings, name)}")
