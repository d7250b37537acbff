"""Names of data sources: a path or an http(s) URL."""

from urllib.parse import urlsplit


def is_url(source: str) -> bool:
    return source.lower().startswith(("http://", "https://"))


def shown(source: str) -> str:
    """The source as messages and results name it: a URL's password or token is left out."""
    if not is_url(source):
        return source
    url = urlsplit(source)
    return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
