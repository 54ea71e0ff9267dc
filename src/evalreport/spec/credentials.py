"""Keeping what a URL holds of passwords and signatures out of messages and reports."""

import re

HIDDEN = "***"

_USER = re.compile(r"(?<=://)[^/\s]+(?=@)")
_QUERY = re.compile(r"(://[^\s?\"']{0,2000}\?)([^\s\"']*[^\s\"',}\]])")


def without_credentials(text: str) -> str:
    return _QUERY.sub(rf"\1{HIDDEN}", _USER.sub(HIDDEN, text))


def credentials_in(text: str) -> list[str]:
    return _USER.findall(text) + [query for _, query in _QUERY.findall(text)]
