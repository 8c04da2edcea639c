"""A URL may hold a password or a token, which must reach the server and nothing else."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

_SCHEMES = ("root", "roots", "http", "https")
_URL = re.compile(r"(?P<scheme>\w+)://((?P<user>[^/?]*)@)?(?P<file>[^?]*)(\?(?P<query>.*))?", re.S)


def is_url(text: str) -> bool:
    return _URL.match(text) is not None


def without_secrets(text: str) -> str:
    """Drop the user, the password and the query from a URL. Other text stays as it is."""
    return f"{url['scheme']}://{url['file']}" if (url := _URL.match(text)) else text


@dataclass(frozen=True)
class Address:
    """An address prints without its secrets."""

    url: str

    @property
    def scheme(self) -> str:
        return self.url.partition(":")[0]

    @property
    def is_supported(self) -> bool:
        return self.scheme in _SCHEMES

    def censored(self, message: str) -> str:
        """Take the secrets out of another library's message, which may spell them its own way."""
        message = re.sub(r"\?\S*|(?<=://)[^/\s]*@", "", message)
        url = _URL.match(self.url) or {"user": "", "query": ""}
        values = re.findall(r"[^&=:]{8,}", f"{url['user'] or ''}&{url['query'] or ''}")
        for value in [*values, *map(unquote, values)]:
            message = message.replace(value, "...")
        return message

    def __repr__(self) -> str:
        return without_secrets(self.url)
