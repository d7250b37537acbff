"""Names of data sources: a path or an http(s) URL."""

from pathlib import Path
from urllib.parse import urlsplit


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def shown(source: str) -> str:
    """The source as messages and results name it: with no password, token or absolute path."""
    if not is_url(source):
        return Path(source).name if Path(source).is_absolute() else source
    url = urlsplit(source)
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
