"""Choosing the language in which to hear a narration."""

from wsag_cli.errors import WsagError

# Whisper often takes an accent for another language. The article's language wins unless Whisper
# finds another this many times as likely.
_ARTICLE_ODDS = 100


def choose_language(heard: dict[str, float], article_text: str) -> str:
    best = max(heard, key=heard.__getitem__)
    contenders = [code for code in heard if heard[code] * _ARTICLE_ODDS >= heard[best]]
    if not article_text or len(contenders) == 1:
        return best
    import py3langid

    written = next(code for code, _ in py3langid.rank(article_text) if code in heard)
    return written if written in contenders else best


def check_language(code: str) -> str:
    """Whisper's code for a tag such as "en" or "pt-BR"."""
    from faster_whisper.tokenizer import _LANGUAGE_CODES

    language = code.lower().replace("_", "-").partition("-")[0]
    if language not in _LANGUAGE_CODES:
        raise WsagError(f"unknown language {code!r}; use a code such as en, fr or zh")
    return language
